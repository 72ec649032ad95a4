"""A trained model as users hold it: predictors with their vocabulary and reading options."""

import math
import os
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import torch

from ritornel.api.by_length import totals_by_length
from ritornel.api.classify import label_tables, label_totals
from ritornel.api.parts import predictors, reading_of
from ritornel.api.score import note_tables, predictions, score_tables, scored_blocks
from ritornel.data.decoding import Source
from ritornel.data.reading import Reading, Record
from ritornel.data.sources import Data
from ritornel.data.spelling import Spelling
from ritornel.data.tables import as_symbols
from ritornel.errors import InputError
from ritornel.models.arpa_file import is_arpa, read_arpa
from ritornel.models.file import FORMAT_VERSION, Member, read_model, write_model
from ritornel.models.predictor import Predictor, Storable
from ritornel.scoring.anomalies import Detection, SequenceScores, measure
from ritornel.scoring.engine import Request
from ritornel.scoring.stream import Stream, continuation
from ritornel.scoring.tables import joined
from ritornel.scoring.totals import Totals, over_seeds
from ritornel.threads import using_threads


class Model:
    """Get one from `ritornel.train` or `ritornel.load`.

    `data` is a path, a DataFrame, or a list of paths or of sequences, each a list of symbols. Keyword arguments
    called `reading` are the reading options of the command line, and default to those used in training.
    """

    def __init__(self, members: Storable | Sequence[Member], reading: Reading | None = None) -> None:
        self._members = [Member(members)] if isinstance(members, Storable) else list(members)
        spelling = Spelling(self._members[0].predictor.vocabulary.ids)
        self._reading = Reading.parse((reading or Reading()).model_dump() | {"spelling": spelling})

    @property
    def vocabulary(self) -> list[str]:
        """The known symbols."""
        return self._members[0].predictor.vocabulary.symbols[1:]

    def score(
        self,
        data: Data,
        *,
        by: str = "symbol",
        detail: bool = False,
        distribution: bool = False,
        idyom: bool = False,
        unfinished: bool = False,
        adapt: bool = False,
        threads: int | None = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """Surprisal in bits, with a row for each symbol, each sequence, or each row of the user's table."""
        tables = note_tables if idyom else score_tables
        return joined(tables(self, data, by, Request(unfinished, detail, distribution), adapt, threads, reading))

    def evaluate(
        self,
        data: Data,
        *,
        by: str | None = None,
        after: str | None = None,
        unfinished: bool = False,
        adapt: bool = False,
        threads: int | None = None,
        anomaly: str | None = None,
        normal: Data | None = None,
        **reading: Any,
    ) -> dict[str, Any]:
        """`sequences`, `symbols`, `bits_per_symbol`, `perplexity`, `novel_rate` and `accuracy`.

        `anomaly` names a column of labels, and adds `auc`, `precision` and `recall`. It goes with `normal`,
        `false_alarms`, `threshold` and `anomaly_score`, as on the command line.

        `by="length"` gives `by_length`, a row for each length; `after` scores only what follows that symbol.
        A classifier gives `accuracy`, `bits_per_label` and `confusion[true][predicted]`.
        """
        if not isinstance(self._members[0].predictor, Predictor):
            if by or after or unfinished or adapt or anomaly or normal is not None:
                raise InputError("--by, --after, --unfinished, --adapt and --anomaly do not suit a classifier")
            return label_totals(self, data, threads, reading)
        if reading.get("label"):
            raise InputError("--label is for a classifier, and this model predicts symbols")
        if by is not None or after is not None:
            if anomaly is not None or normal is not None:
                raise InputError("--by length does not go with --anomaly")
            return totals_by_length(self, data, by, after, unfinished, adapt, threads, reading)
        detection = Detection.take(reading, anomaly, normal is not None)
        found, usual = ([SequenceScores(detection, column) for _ in self._members] for column in (anomaly, None))
        totals = [Totals() for _ in self._members]
        for block in scored_blocks(self, data, Request(unfinished, credit=True), adapt, threads, reading):
            for total, scores, scored in zip(totals, found, block, strict=True):
                total.add(scored)
                if anomaly is not None:
                    scores.add(scored)
        for block in (
            () if normal is None else scored_blocks(self, normal, Request(unfinished), adapt, threads, reading)
        ):
            for scores, scored in zip(usual, block, strict=True):
                scores.add(scored)
        results = [total.result() for total in totals]
        if anomaly is not None:
            results = [r | measure(own, other, detection) for r, own, other in zip(results, found, usual, strict=True)]
        return over_seeds([member.seed for member in self._members], results)

    def classify(
        self, data: Data, *, distribution: bool = False, threads: int | None = None, **reading: Any
    ) -> pd.DataFrame:
        """A row for each sequence, with its `predicted` label and that label's `probability`."""
        return joined(label_tables(self, data, distribution, threads, reading))

    def predict(
        self, prefix: str | Iterable[Any] = (), top: int = 10, *, data: Data | None = None, **reading: Any
    ) -> pd.DataFrame:
        """The likeliest next symbols.

        Args:
            prefix: The sequence so far: a list of symbols, or a string to tokenise.
            top: How many symbols to list.
            data: In place of `prefix`, predict after each of its sequences; `source` and `sequence` say which.
            **reading: Reading options.
        """
        options = reading_of(self, reading)
        symbols = as_symbols(prefix, options)
        if data is None:
            return predictions(self, [symbols], options, top).drop(columns=["source", "sequence"])
        if symbols:
            raise InputError("give a prefix or --data, not both")
        return predictions(self, data, options, top)

    def generate(
        self,
        prefix: str | Iterable[Any] = (),
        *,
        count: int = 1,
        length: int = 100,
        temperature: float = 1.0,
        seed: int | None = None,
    ) -> list[list[str]]:
        """`count` samples, each the prefix and at most `length` more symbols. Temperature 0 takes the likeliest."""
        if not 0 <= temperature < math.inf or count < 0 or length < 0:
            raise InputError("the temperature, count and length cannot be negative")
        generator = torch.Generator()
        generator.seed() if seed is None else generator.manual_seed(seed)
        symbols = as_symbols(prefix, reading_of(self))
        with using_threads(1):
            start = Stream(predictors(self)[0], self._reading, Record(symbols, "", 1, 1))
            return [symbols + continuation(start.copy(), generator, temperature, length) for _ in range(count)]

    def stream(self) -> Stream:
        """Live scoring, a symbol at a time. A set of seeds streams, and generates, with its first model."""
        return Stream(predictors(self)[0], self._reading)

    def save(self, path: Source) -> None:
        write_model(path, self._members, self._reading)

    def info(self) -> dict[str, Any]:
        """What the model is, and the settings that reproduce it."""
        first = self._members[0]
        vocabulary = first.predictor.vocabulary
        facts = {
            "format_version": FORMAT_VERSION,
            "kind": first.predictor.kind,
            "vocabulary": len(vocabulary) - 1,
            "closed": vocabulary.closed,
            "end": vocabulary.end,
            "parameters": sum(tensor.numel() for tensor in first.predictor.state_dict().values()),
            "reading": self._reading.model_dump(exclude_defaults=True) | {"tokens": self._reading.tokens},
        }
        if len(self._members) > 1:
            return facts | first.report | {"seeds": [member.seed for member in self._members]}
        return facts | first.report | {"seed": first.seed}

    def __repr__(self) -> str:
        return f"<ritornel.Model: {self._members[0].predictor.kind}, {len(self.vocabulary):,} symbols>"


def load(path: Source) -> Model:
    """Open a model file or an ARPA file."""
    if os.path.isdir(path):  # noqa: PTH112 - Path raises on a name that is too long
        raise InputError("is a folder, not a model; the model comes first, then the data", path)
    return Model(read_arpa(path)) if is_arpa(path) else Model(*read_model(path))
