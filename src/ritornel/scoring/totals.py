"""The totals that `evaluate` prints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ritornel.errors import InputError
from ritornel.scoring.engine import Scored
from ritornel.scoring.figures import TIME_TOTALS


@dataclass
class Totals:
    """Sums over blocks. `accuracy` is given where they were scored with credit."""

    sequences: int = 0
    symbols: int = 0
    bits: float = 0.0
    novel: int = 0
    credit: float | None = None
    times: dict[str, np.ndarray] = field(default_factory=dict)  # the sum and the count of each figure

    def add(self, scored: Scored) -> None:
        self.sequences += sum(record.ends for record in scored.records)
        self.symbols += int(scored.lengths.sum())
        self.bits += float(scored.values["surprisal"].sum())
        self.novel += int(scored.values["novel"].sum())
        if "credit" in scored.values:
            self.credit = (self.credit or 0.0) + float(scored.values["credit"].sum())
        self.add_times(scored.values)

    def add_times(self, values: Mapping[str, np.ndarray], chosen: np.ndarray | slice = slice(None)) -> None:
        for name in filter(values.__contains__, TIME_TOTALS):
            own = values[name][chosen]
            self.times[name] = self.times.get(name, 0) + np.array([np.nansum(own), np.isfinite(own).sum()])

    def result(self) -> dict[str, Any]:
        if not self.symbols:
            raise InputError("the data holds no symbols to evaluate")
        bits = self.bits / self.symbols
        totals = {"sequences": self.sequences, "symbols": self.symbols, "bits_per_symbol": bits}
        totals |= {"perplexity": 2 ** min(bits, 1000), "novel_rate": self.novel / self.symbols}
        totals |= {} if self.credit is None else {"accuracy": self.credit / self.symbols}
        return totals | {name: float(total / count) for name, (total, count) in self.times.items() if count}


def over_seeds(seeds: Sequence[int | None], results: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """One model's totals as they are; for a set, the mean of each figure, and every seed's own under `seeds`."""
    if len(results) == 1:
        return results[0]
    means = {
        name: float(np.mean([result[name] for result in results])) if isinstance(value, float) else value
        for name, value in results[0].items()
        if isinstance(value, int | float)
    }
    return means | {"seeds": [{"seed": seed, **result} for seed, result in zip(seeds, results, strict=True)]}
