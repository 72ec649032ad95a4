"""A trained model as users hold it: predictors with their vocabulary and reading options."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator
from os import PathLike
from typing import Any, Literal, Unpack, overload

import numpy as np

from ritornel import lazy_pandas as pd
from ritornel.api.arguments import Attributes, Data, ReadingOptions, Symbols
from ritornel.api.check import Checking
from ritornel.api.evaluate import label_totals, symbol_totals, totals_by_length
from ritornel.api.explain import explain
from ritornel.api.generate import Sampler, default_length
from ritornel.api.parts import Trained, predictors, reading_of
from ritornel.api.score import Scoring
from ritornel.core.file import FORMAT_VERSION, read_model, write_model
from ritornel.core.trace import Trace
from ritornel.data.decoding import Source
from ritornel.data.reading import Record
from ritornel.data.tables import as_symbols
from ritornel.errors import InputError
from ritornel.scoring.anomalies import Detection
from ritornel.scoring.engine import Request
from ritornel.scoring.hypotheses import Hypotheses, beginning
from ritornel.scoring.spelling import speller_for
from ritornel.scoring.stream import Stream, as_features, trace
from ritornel.scoring.tables import as_frame, joined
from ritornel.threads import using_threads


class Model(Trained):
    """A trained model, or a set of them with a seed each. Get one from `train`, `mix` or `load`."""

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
        spell: bool | None = None,
        threads: int | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> pd.DataFrame:
        """A table of surprisals in bits. Other arguments as for `train`.

        Args:
            by: A row for each `symbol`, each `sequence`, or each `row` of the table given.
            detail: Add each symbol's `entropy` in bits, its `rank`, and the symbol `predicted`; or a sequence's means.
            distribution: Add `p(SYMBOL)` for every symbol.
            idyom: Use IDyOM's column names, with a row for each note.
            unfinished: Leave out the end symbols.
            adapt: Let a copy of the network go on learning from what it has scored.
            spell: Whether an unknown word's surprisal includes its spelling, so that it compares with a known word's.
                By default it does, but for a text's own `<unk>` and the names in a rule. `True` charges those too.
            **reading: Reading options, where they are to differ from those of training.
        """
        request = Request(unfinished, detail, distribution, spell=spell)
        return joined(Scoring(self, reading, threads, adapt).tables(data, by, request, idyom))

    @overload
    def check(
        self, data: Data, *, follow: Literal[False] = False, unfinished: bool = False, **reading: Unpack[ReadingOptions]
    ) -> pd.DataFrame: ...

    @overload
    def check(
        self, data: Source, *, follow: Literal[True], unfinished: bool = False, **reading: Unpack[ReadingOptions]
    ) -> Iterator[pd.DataFrame]: ...

    def check(
        self, data: Data, *, follow: bool = False, unfinished: bool = False, **reading: Unpack[ReadingOptions]
    ) -> pd.DataFrame | Iterator[pd.DataFrame]:
        """A row for each sequence: whether it is `valid` under the rule, and if not, its `broke_at` and the `reason`.

        A model without a rule refuses. Other arguments as for `Model.score`.

        Args:
            follow: Give tables of rows as they come, from a pipe or a growing file. A log has a row for each event.
            unfinished: Accept sequences that are still going on.
        """
        checking = Checking(self, reading, unfinished)
        if not follow:
            return joined(checking.tables(data))
        if not isinstance(data, str | PathLike):
            raise InputError("follow needs the path of a pipe or a file, or - for standard input")
        return (as_frame(part) for part in checking.following(data))

    def follow(
        self,
        path: Source,
        *,
        by: str = "symbol",
        detail: bool = False,
        cases: int = 20_000,
        spell: bool | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> Iterator[pd.DataFrame]:
        """Tables of rows as they come. Cases may interleave, and get no ends. Other arguments as for `Model.score`.

        Args:
            path: A pipe, `-` for standard input, or a file that grows, which is followed for ever.
            cases: How many to hold in memory. The longest idle of the others wait in a temporary file.
        """
        parts = Scoring(self, reading).following(path, by, Request(detail=detail, spell=spell), cases)
        return (as_frame(part) for part in parts)

    def evaluate(
        self,
        data: Data,
        *,
        by: str | None = None,
        after: str | None = None,
        unfinished: bool = False,
        adapt: bool = False,
        spell: bool | None = None,
        threads: int | None = None,
        anomaly: str | None = None,
        normal: Data | None = None,
        false_alarms: float | None = None,
        threshold: float | None = None,
        anomaly_score: str | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> dict[str, Any]:
        """The totals `sequences`, `symbols`, `bits_per_symbol`, `perplexity`, `novel_rate` and `accuracy`.

        A classifier gives `accuracy`, `bits_per_label` and `confusion[true][predicted]`.
        A program gives `rows`, `accuracy`, `unsure_rate` and `empty_rate`.
        Other arguments as for `Model.score`.

        Args:
            by: `length` gives `by_length` instead, with a row for each length.
            after: With `by`, score only what follows this symbol.
            anomaly: The column that marks anomalous sequences. It adds `auc`, `precision` and `recall`.
            normal: Data without anomalies, on which the threshold is fitted.
            false_alarms: The share of normal sequences that may pass a fitted threshold; 0.01 by default.
            threshold: In bits, in place of a fitted one.
            anomaly_score: The `max` (by default), `mean` or `sum` of a sequence's surprisals.
        """
        alarms = {"false_alarms": false_alarms, "threshold": threshold, "anomaly_score": anomaly_score}
        paired = self._reading.input or reading.get("input")
        of_symbols = by or after or unfinished or adapt or spell or anomaly or normal is not None
        if of_symbols and (paired or self._members[0].predictor.labels):
            options = "--by, --after, --unfinished, --spell, --adapt and --anomaly"
            raise InputError(f"{options} do not suit a classifier or a program")
        detection = Detection.take(alarms, anomaly, normal is not None)
        if paired:
            from ritornel.api.pairs import pair_totals  # the program search is slow to import

            return pair_totals(self, data, reading)
        scoring, request = Scoring(self, reading, threads, adapt), Request(unfinished, spell=spell)
        if self._members[0].predictor.labels:
            return label_totals(scoring, data)
        if reading.get("label"):
            raise InputError("--label is for a classifier, and this model predicts symbols")
        if by is not None or after is not None:
            if anomaly is not None or normal is not None:
                raise InputError("--by length does not go with --anomaly")
            return totals_by_length(scoring, data, request, by, after)
        return symbol_totals(scoring, data, request, detection, anomaly, normal)

    def apply(self, data: Data, **reading: Unpack[ReadingOptions]) -> pd.DataFrame:
        """The rows of `data`, with what a program makes of each. Reading as for `Model.score`.

        `predicted` is empty where the program does not apply. `unsure` marks those rows, and any on which programs that
        fit the examples as well disagree.
        """
        from ritornel.api.pairs import applied  # the program search is slow to import

        return joined(applied(self, data, reading))

    def classify(
        self, data: Data, *, distribution: bool = False, threads: int | None = None, **reading: Unpack[ReadingOptions]
    ) -> pd.DataFrame:
        """A row for each sequence, with its `predicted` label and that label's `probability`.

        `distribution` adds `p(LABEL)` for every label. Other arguments as for `Model.score`.
        """
        return joined(Scoring(self, reading, threads).label_tables(data, distribution))

    def predict(
        self,
        prefix: Symbols = (),
        top: int = 10,
        *,
        data: Data | None = None,
        rest: bool = False,
        candidates: Symbols = (),
        renormalise: bool = False,
        spell: bool | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> pd.DataFrame:
        """The likeliest next symbols: `symbol`, `probability`, and `surprisal` in bits. Reading as for `Model.score`.

        A model of times adds `seconds` (to the next event) and `remaining_seconds`, each with `_low` and `_high`.

        Args:
            prefix: The sequence so far: a list of symbols, or a string to tokenise.
            top: How many symbols to list.
            data: In place of `prefix`, predict after each of its sequences; `source` and `sequence` say which.
            rest: Add the likeliest `rest` of the sequence, and its `rest_probability`.
            candidates: List these symbols instead: a list, or a string with commas. A pitch may be `F#4`.
            renormalise: Make their probabilities sum to 1.
            spell: For candidates that are unknown words, as for `Model.score`.
        """
        return as_frame(Scoring(self, reading).predictions(prefix, data, top, rest, candidates, renormalise, spell))

    def generate(
        self,
        prefix: Symbols = (),
        *,
        count: int = 1,
        length: int | None = None,
        temperature: float = 1.0,
        seed: int | None = None,
        attributes: Attributes | None = None,
    ) -> list[list[str]]:
        """Samples, each a list of the prefix's symbols and those drawn after it. They keep the model's rule.

        Args:
            prefix: A list of symbols, or a string to tokenise.
            count: How many samples.
            length: The most symbols to draw for each: 100, or 20,000 for whole files.
            temperature: Divides the log probabilities; 0 takes the likeliest.
            seed: Of the random numbers; without it, each call differs.
            attributes: For a model that reads any, as `Stream.feed` takes them: a list under each name, for the symbols
                of the prefix and then for those to be drawn. So a model with `rhythm=True` sets pitches to a rhythm.
        """
        length = default_length(self._reading, self._members[0].predictor.rule) if length is None else length
        if not 0 <= temperature < math.inf or count < 0 or length < 0:
            raise InputError("the temperature, count and length cannot be negative")
        rng = np.random.default_rng(seed and seed % (1 << 64))
        record = self._record(prefix, attributes)
        later = self._events(attributes)[len(record.symbols) :]
        with using_threads(1):
            return Sampler(predictors(self)[0], self._reading, record, later, length).samples(count, temperature, rng)

    def explain(
        self, data: Data | None = None, *, output: Source | None = None, **reading: Unpack[ReadingOptions]
    ) -> dict[str, Any]:
        """What it learned: `kind`, the number of `states`, `rules` and more. `print` puts the result into words.

        Reading as for `Model.score`.

        Args:
            data: On which to measure what each part contributes; by default, sequences that the model generates.
            output: A file to write as well: a diagram as `.svg` or `.png`, `.dot`, `.json`, or the words as `.txt`.
        """
        return explain(self, data, output, reading)

    def trace(self, sequence: Symbols, *, attributes: Attributes | None = None) -> Trace:
        """The hidden states, the repeat head's votes and the memories' contents at each position of one `sequence`.

        That is a list of symbols, or a string to tokenise. The attributes are as for `Model.generate`.
        """
        return trace(self._members[0].predictor, self._reading, self._record(sequence, attributes))

    def _events(self, attributes: Attributes | None) -> list[dict[str, float]]:
        named, predictor = attributes or {}, self._members[0].predictor
        steps = range(max(map(len, named.values()), default=0))
        return [as_features({n: v[t] for n, v in named.items() if t < len(v)}, predictor, self._reading) for t in steps]

    def _record(self, sequence: Symbols, attributes: Attributes | None) -> Record:
        symbols = as_symbols(sequence, reading_of(self))
        events = self._events(attributes)[: len(symbols)]
        features = {name: np.array([e[name] for e in events if name in e], float) for name in (events or [{}])[0]}
        return Record(symbols, "", 1, 1, features=features)

    def stream(self, *, spell: bool | None = None) -> Stream:
        """Live scoring, a symbol at a time. A set of seeds streams, generates and traces with its first model.

        Arguments as for `Model.score`.
        """
        return Stream(predictors(self)[0], self._reading, spell=spell)

    def hypotheses(self, count: int = 1, *, spell: bool | None = None) -> Hypotheses:
        """`count` empty hypotheses, for a decoder. A set of seeds uses its first model. Others as for `Model.score`."""
        if count < 0:
            raise InputError(f"the count cannot be negative, and is {count}")
        predictor = predictors(self)[0]
        if predictor.attributes:
            logging.getLogger("ritornel").warning("this model reads attributes, which are unknown in hypotheses")
        return beginning(predictor, self._reading, speller_for(predictor, self._reading, spell), count)

    def save(self, path: Source) -> None:
        """Write the model and its reading options to `path`. An old file is replaced only once the new one is whole."""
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
    """Open the model file or ARPA file at `path`. That runs no code from the file."""
    return Model(*read_model(path))
