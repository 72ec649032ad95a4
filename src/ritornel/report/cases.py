"""A log in the report: equal cases are counted together, and the oddest are laid out in time."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any, SupportsFloat

import numpy as np

from ritornel.api.model import Model
from ritornel.data.attributes import TIME
from ritornel.data.reading import Record
from ritornel.scoring.engine import Scored
from ritornel.terminal import printable

_ODDEST, _EVENTS = 5, 60  # cases, and the events that are shown around each one's worst
_ODD = 6  # bits


class Cases:
    def __init__(self) -> None:
        self.counts = Counter[tuple[str, ...]]()
        self._oddest: list[tuple[float, Record]] = []

    def add(self, scored: Scored) -> None:
        self.counts.update(tuple(record.symbols) for record in scored.records)
        found = [(bits.max(initial=0), r) for bits, r in zip(scored.oddness(), scored.records, strict=True)]
        distinct = {tuple(own[1].symbols): own for own in sorted(self._oddest + found, key=lambda own: own[0])}
        self._oddest = heapq.nlargest(_ODDEST, distinct.values(), lambda own: own[0])

    def time_lines(self, model: Model) -> Iterator[tuple[Record, list[dict[Any, Any]]]]:
        """Each odd case with its events. `place` runs from 0 to 1."""
        for _, record in self._oddest:
            table, times = model.score([replace(record, cells=())], detail=True), record.features.get(TIME)
            ages = np.arange(len(table)) if times is None else np.append(times, times[-1])[: len(table)] - times[0]
            table["place"], table["age"] = (
                ages.clip(min=0) / max(ages.max(), 1e-9),
                [_spell(age) * (times is not None) for age in ages],
            )
            table[["symbol", "predicted"]] = table[["symbol", "predicted"]].map(printable)
            table["odd"], late = table["surprisal"] > _ODD, table.get("time_surprisal", 0 * ages)
            table["usual"] = [_spell(table["usual_seconds"][at]) if bits > _ODD else "" for at, bits in enumerate(late)]
            start = max(0, np.fmax(table["surprisal"], late).argmax() - _EVENTS // 2) * (len(table) > _EVENTS)
            yield record, table[start : start + _EVENTS].to_dict("records")


def _spell(seconds: SupportsFloat) -> str:
    return str(timedelta(seconds=round(float(seconds))))
