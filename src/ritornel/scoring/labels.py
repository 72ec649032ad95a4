"""A classifier's probabilities for records, and the table and totals made from them."""

from __future__ import annotations

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ritornel.core.prediction import credit
from ritornel.core.predictor import Part, Predictor
from ritornel.data.reading import Reading, Record, as_given
from ritornel.data.tables import cell_text
from ritornel.errors import InputError
from ritornel.scoring.engine import Request, Scorer
from ritornel.scoring.tables import Typed, indexed, own_row, with_cells

_MOST_DENSE = 300  # labels; the confusion table of more leaves out its zeros


@dataclass(frozen=True)
class Classified:
    records: Sequence[Record]
    labels: list[str]
    log_probabilities: np.ndarray  # [records, labels]
    novel: np.ndarray  # [records], how many of each one's symbols

    @property
    def predicted(self) -> list[str]:
        return [self.labels[index] for index in self.log_probabilities.argmax(1).tolist()]

    def of_true_labels(self) -> tuple[np.ndarray, np.ndarray]:
        """Each record's surprisal in bits, infinite for a label that the model lacks, and its credit: 1/k in a tie."""
        for record in self.records:
            if record.label is None:
                raise InputError("has no labels to compare with; give a table, or use classify", record.source)
        places = {label: index for index, label in enumerate(self.labels)}
        columns = np.array([places.get(record.label or "", -1) for record in self.records])
        own = np.where(columns < 0, -math.inf, self.log_probabilities[np.arange(len(columns)), columns])
        return -own / math.log(2), credit(self.log_probabilities, columns)


def whole_records(records: Iterable[Record]) -> Iterator[Record]:
    """Join the pieces in which very long lines are read."""
    earlier: list[str] = []
    for record in records:
        if record.ends and not (earlier or record.follows):
            yield record
        elif record.ends:
            yield replace(record, symbols=earlier + record.symbols, follows=False)
        earlier = [] if record.ends else earlier + record.symbols


def classify_records(classifier: Predictor, records: Sequence[Record], reading: Reading) -> Classified:
    scored = Scorer(classifier, reading, Request()).score(records)
    novel = np.add.reduceat(scored.values["novel"], np.cumsum(scored.lengths) - scored.lengths)
    return Classified(records, list(classifier.labels), scored.values["labels"], novel)


def label_table(classified: Classified, distribution: bool, seed: int | None = None) -> Part:
    records, probabilities = classified.records, np.exp(classified.log_probabilities)
    columns = {
        "source": [record.source for record in records],
        "sequence": [record.name for record in records],
        "predicted": Typed(map(as_given, classified.predicted), object),
        "probability": probabilities.max(1),
    }
    if distribution:
        columns |= {f"p({label})": column for label, column in zip(classified.labels, probabilities.T, strict=True)}
    rows = list(map(own_row, records))
    return indexed(with_cells(columns, rows, seed), rows)


class _ByLabel(dict[str | float, Any]):
    """Also finds a label by its text, and gives 0 for one of the model's labels that has no entry."""

    def __init__(self, entries: Mapping[str, Any], known: Mapping[str, str | float]) -> None:
        super().__init__({as_given(label): entry for label, entry in entries.items()})
        self._known = known

    def __missing__(self, label: str | float) -> Any:
        return self.get(self._known[cell_text(label)], 0)


@dataclass
class LabelTotals:
    """Sums over blocks."""

    labels: list[str] = field(default_factory=list)
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)  # (true, predicted)
    symbols: int = 0
    novel: int = 0
    bits: float = 0.0
    credit: float = 0.0

    def add(self, classified: Classified) -> None:
        bits, right = classified.of_true_labels()
        self.labels = classified.labels
        self.pairs.update(zip((record.label or "" for record in classified.records), classified.predicted, strict=True))
        self.symbols += sum(len(record.symbols) for record in classified.records)
        self.novel += int(classified.novel.sum())
        self.bits += float(bits.sum())
        self.credit += float(right.sum())

    def result(self) -> dict[str, Any]:
        """`confusion[true][predicted]` counts sequences. A label that the model lacks leaves out `bits_per_label`."""
        count = self.pairs.total()
        if not count:
            raise InputError("the data holds no sequences to evaluate")
        totals: dict[str, Any] = {"sequences": count, "accuracy": self.credit / count}
        if math.isfinite(self.bits):
            totals["bits_per_label"] = self.bits / count
        unknown = sorted({true for true, _ in self.pairs} - set(self.labels))
        if unknown:
            logging.getLogger("ritornel").warning(
                f"training had no label {unknown[0]!r}; such sequences count as wrong"
            )
        known = {label: as_given(label) for label in sorted(self.labels + unknown)}
        rows = {true: dict.fromkeys(self.labels if len(self.labels) <= _MOST_DENSE else (), 0) for true in known}
        for (true, predicted), sequences in sorted(self.pairs.items()):
            rows[true][predicted] = sequences
        confusion = _ByLabel({true: _ByLabel(row, known) for true, row in rows.items()}, known)
        return totals | {"novel_rate": self.novel / max(1, self.symbols), "confusion": confusion}
