"""A trained model as users hold it: predictors with their vocabulary and reading options."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ritornel.api.evaluate import label_totals, symbol_totals, totals_by_length
from ritornel.api.parts import Trained, predictors, reading_of
from ritornel.api.score import Scoring
from ritornel.core.attributes import check_names
from ritornel.core.file import FORMAT_VERSION, read_model, write_model
from ritornel.core.trace import Trace
from ritornel.data.decoding import Source
from ritornel.data.reading import Record
from ritornel.data.sources import Data
from ritornel.data.tables import as_symbols
from ritornel.errors import InputError
from ritornel.scoring.anomalies import Detection
from ritornel.scoring.engine import Request
from ritornel.scoring.stream import Stream, continuation, trace
from ritornel.scoring.tables import joined
from ritornel.threads import using_threads

Attributes = Mapping[str, Sequence[float]]


class Model(Trained):
    """Get one from `ritornel.train` or `ritornel.load`.

    `data` is a path, a DataFrame, or a list of paths or of sequences, each a list of symbols. Keyword arguments
    called `reading` are the reading options of the command line, and default to those used in training.
    """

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
        return joined(
            Scoring(self, reading, threads, adapt).tables(data, by, Request(unfinished, detail, distribution), idyom)
        )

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
        if self._members[0].predictor.labels:
            if by or after or unfinished or adapt or anomaly or normal is not None:
                raise InputError("--by, --after, --unfinished, --adapt and --anomaly do not suit a classifier")
            return label_totals(Scoring(self, reading, threads), data)
        if reading.get("label"):
            raise InputError("--label is for a classifier, and this model predicts symbols")
        if by is not None or after is not None:
            if anomaly is not None or normal is not None:
                raise InputError("--by length does not go with --anomaly")
            return totals_by_length(Scoring(self, reading, threads, adapt), data, unfinished, by, after)
        detection = Detection.take(reading, anomaly, normal is not None)
        return symbol_totals(Scoring(self, reading, threads, adapt), data, unfinished, detection, anomaly, normal)

    def classify(
        self, data: Data, *, distribution: bool = False, threads: int | None = None, **reading: Any
    ) -> pd.DataFrame:
        """A row for each sequence, with its `predicted` label and that label's `probability`."""
        return joined(Scoring(self, reading, threads).label_tables(data, distribution))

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
        scoring = Scoring(self, reading)
        symbols = as_symbols(prefix, scoring.reading)
        if data is None:
            return scoring.predictions([symbols], top).drop(columns=["source", "sequence"])
        if symbols:
            raise InputError("give a prefix or --data, not both")
        return scoring.predictions(data, top)

    def generate(
        self,
        prefix: str | Iterable[Any] = (),
        *,
        count: int = 1,
        length: int = 100,
        temperature: float = 1.0,
        seed: int | None = None,
        attributes: Attributes | None = None,
    ) -> list[list[str]]:
        """`count` samples, each the prefix and at most `length` more symbols. Temperature 0 takes the likeliest.

        Args:
            attributes: For a model that reads any, as `Stream.feed` takes them: a list under each name, for the symbols
                of the prefix and then for those to be drawn. So a model with `rhythm=True` sets pitches to a rhythm.
        """
        if not 0 <= temperature < math.inf or count < 0 or length < 0:
            raise InputError("the temperature, count and length cannot be negative")
        rng, record = np.random.default_rng(seed and seed % (1 << 64)), self._record(prefix, attributes)
        later = {name: values[len(record.symbols) :] for name, values in (attributes or {}).items()}

        def sample(stream: Stream) -> list[str]:
            own = ({name: values[t] for name, values in later.items() if t < len(values)} for t in range(length))
            return record.symbols + continuation(stream, rng, temperature, own)

        with using_threads(1):
            start = Stream(predictors(self)[0], self._reading, record)
            return [sample(start.copy()) for _ in range(count)]

    def trace(self, sequence: str | Iterable[object], *, attributes: Attributes | None = None) -> Trace:
        """The hidden states, the repeat head's votes and the memories' contents at each position of one sequence.

        Args:
            sequence: A list of symbols, or a string to tokenise. A set of seeds answers with its first model.
            attributes: As in `generate`.
        """
        return trace(self._members[0].predictor, self._reading, self._record(sequence, attributes))

    def _record(self, sequence: str | Iterable[object], attributes: Attributes | None) -> Record:
        check_names(attributes or {})
        symbols = as_symbols(sequence, reading_of(self))
        features = {name: np.array(values[: len(symbols)], float) for name, values in (attributes or {}).items()}
        return Record(symbols, "", 1, 1, features=features)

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
            "parameters": sum(array.size for array in first.predictor.arrays().values()),
            "reading": self._reading.model_dump(exclude_defaults=True) | {"tokens": self._reading.tokens},
        }
        if len(self._members) > 1:
            return facts | first.report | {"seeds": [member.seed for member in self._members]}
        return facts | first.report | {"seed": first.seed}

    def __repr__(self) -> str:
        return f"<ritornel.Model: {self._members[0].predictor.kind}, {len(self.vocabulary):,} symbols>"


def load(path: Source) -> Model:
    """Open a model file or an ARPA file."""
    return Model(*read_model(path))
