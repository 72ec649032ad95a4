"""The one scoring loop: records in, a figure for each symbol out, a block at a time in constant memory."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import scipy  # which loads `special` only when it is used

from ritornel.core.batches import Batch, Before, group_by_length, make_batch
from ritornel.core.events import Events
from ritornel.core.prediction import TIE, Prediction, credit
from ritornel.core.predictor import Arrays, Predictor
from ritornel.core.states import State, picked, stacked
from ritornel.data.attributes import COLUMN, TIME, unknown
from ritornel.data.reading import Reading, Record
from ritornel.data.vocabulary import END, NEW_SYMBOL, NovelSymbols

_BLOCK = 1 << 16  # symbols read at a time
_POSITIONS, _WINDOW = 4096, 256  # in one call of the predictor, and in one row of it
_CELLS = 1 << 21  # of whole distributions, in one call
TIME_TOTALS = "seconds_error", "remaining_seconds_error", "remaining_coverage"
_TIMES = "time_surprisal", "usual_seconds", *TIME_TOTALS


@dataclass(frozen=True)
class Request:
    unfinished: bool = False  # leave out the end symbols
    detail: bool = False  # add entropy, rank, predicted and credit
    distribution: bool = False  # add the probabilities [symbols, V + 1]; the last is that of all novel symbols
    credit: bool = False  # add credit alone, which is cheaper
    spell: bool = False  # an unknown word's surprisal includes its spelling


@dataclass(frozen=True)
class Scored:
    """Record i has `lengths[i]` consecutive entries in each of `values`: its symbols, then its end if that is scored.

    `values` has surprisal (bits) and novel, and what the request added. `credit` is 1/k where the symbol is
    one of k likeliest, and otherwise 0. A classifier gives novel, and `labels`: log probabilities for each sequence.
    A model with a rule adds `breaks`, 1 at the first symbol of a line that it does not allow.
    A timed model adds time_surprisal, and with credit the rest of `_TIMES`, all NaN where there is no such time.
    """

    records: Sequence[Record]
    lengths: np.ndarray
    offsets: np.ndarray  # symbols of the same line in earlier records
    values: dict[str, np.ndarray]

    def by_record(self, name: str) -> list[np.ndarray]:
        return np.split(self.values[name], np.cumsum(self.lengths)[:-1])

    def oddness(self) -> list[np.ndarray]:
        """By record: each surprisal, or that of the event's time if it is higher."""
        bits = np.fmax(self.values["surprisal"], self.values.get("time_surprisal", 0))
        return np.split(bits, np.cumsum(self.lengths)[:-1])


@dataclass(slots=True)
class Run:
    """Consecutive records of one block that share a state."""

    novel: NovelSymbols
    number: int
    start: int  # in the block's arrays
    pieces: list[np.ndarray] = field(default_factory=list)
    features: dict[str, list[np.ndarray]] = field(default_factory=dict)
    spellings: dict[int, str] = field(default_factory=dict)
    before: Before | None = None
    state: State = None


class Scorer:
    """Scores successive blocks of records with one predictor, and carries a stream's state between them."""

    def __init__(self, predictor: Predictor, reading: Reading, request: Request) -> None:
        self.predictor, self.reading, self.request = predictor, reading, request
        self.vocabulary = predictor.vocabulary
        self.runs: list[Run] = []  # of the latest block
        self._speller, self._shares = predictor.speller if request.spell else None, np.empty(0)  # of the latest block
        self._offset, self._judges = 0, request.detail or request.credit
        self._factors = [] if "+" not in reading.predict or predictor.labels else reading.predict.split("+")

    def score(self, records: Sequence[Record], earlier: Sequence[Run | None] = ()) -> Scored:
        """`earlier` has for each record the run that it carries on, if any, where sequences are interleaved."""
        runs, lengths, offsets, novel = self._encode(records, earlier)
        values: dict[str, np.ndarray] = {"novel": novel}
        values |= {name: np.zeros(shape, kind) for name, shape, kind in self._layout(len(novel), len(runs))}
        may_go_on = not records[-1].ends or self.reading.continuous
        sequences = [np.concatenate(run.pieces) for run in runs]
        sizes = np.array([len(sequence) for sequence in sequences])
        alone = np.array([run.before is not None or self.predictor.online_window is not None for run in runs])
        alone[-1] |= may_go_on
        positions, request = _POSITIONS, self.request
        if (
            self._factors
            or request.detail
            or request.distribution
            or (request.credit and not self.predictor.sparse_credit)
        ):
            width = len(self.vocabulary) + min(max(run.novel.count for run in runs), self.vocabulary.remembered)
            positions = int(np.clip(_CELLS // width, 16, _POSITIONS))
        window = min(positions, self.predictor.online_window or _WINDOW)
        carried, alike = alone | bool(earlier), defaultdict(list)  # padding would spoil the states that they leave
        for index in np.flatnonzero(carried & (sizes > 0)).tolist():
            alike[(sizes[index], not runs[index].before) if earlier and self.predictor.stackable else index].append(
                index
            )
        for group in alike.values():
            long = self.predictor.long_windows and len(group) == 1
            self._run(
                [runs[i] for i in group], [sequences[i] for i in group], positions if long else window, values, True
            )
        for shorts in group_by_length(sizes * ~carried, positions, window):
            self._run([runs[i] for i in shorts], [sequences[i] for i in shorts], window, values, False)
        self.runs = runs if earlier else runs[-1:] * may_go_on
        if self.request.unfinished and self.reading.continuous and self.vocabulary.end:
            kept = np.concatenate(sequences) != END  # a stream needs its line ends as inputs all the same
            values = {name: column[kept] for name, column in values.items()}
            lengths = np.array([len(record.symbols) for record in records])
        return Scored(records, lengths, offsets, values)

    def _layout(self, count: int, runs: int) -> Iterator[tuple[str, tuple[int, ...], type]]:
        labels = self.predictor.labels
        yield ("labels", (runs, len(labels)), float) if labels else ("surprisal", (count,), float)
        if self.request.detail:
            for name, kind in ("entropy", float), ("rank", int), ("predicted", object):
                yield name, (count,), kind
        if self._judges:
            yield "credit", (count,), float
        for figure in ("surprisal", "entropy")[: 1 + self.request.detail]:
            yield from ((f"{name}_{figure}", (count,), float) for name in self._factors)
        if self.predictor.ruled:
            yield "breaks", (count,), int
        if self.predictor.timed:
            yield from ((name, (count,), float) for name in _TIMES[: None if self._judges else 1])
        if self.request.distribution:
            yield "distribution", (count, len(self.vocabulary) + 1), np.float32

    def _encode(
        self, records: Sequence[Record], earlier: Sequence[Run | None]
    ) -> tuple[list[Run], np.ndarray, np.ndarray, np.ndarray]:
        vocabulary = self.vocabulary
        with_end = vocabulary.end and (self.reading.continuous or not self.request.unfinished)
        with_end |= bool(self.predictor.labels)  # whose place is where a classifier reads the last symbol
        spelled = self.reading.fold([symbol for record in records for symbol in record.symbols])
        counts = np.array([len(record.symbols) for record in records])
        ends = np.array([with_end and record.ends for record in records])
        lengths = counts + ends
        stops = np.cumsum(lengths)
        is_symbol = np.ones(stops[-1], bool)
        is_symbol[stops[ends] - 1] = False
        ids = np.full(stops[-1], END, np.int64)
        ids[is_symbol] = vocabulary.look_up(spelled)
        novel = ((ids < 0) | (ids > vocabulary.seen)).astype(np.int64)
        if self._speller:
            self._shares, outside = np.full(len(ids), -np.inf), (ids < 0) | (ids == self._speller.stand_in)
            self._shares[outside] = [self._speller.log_share(spelled[i]) for i in np.flatnonzero(outside[is_symbol])]
        has_unknown = set(np.searchsorted(stops, np.flatnonzero(ids < 0), side="right").tolist())
        runs: list[Run] = []
        offsets, read = [], 0
        places = zip(records, (stops - lengths).tolist(), stops.tolist(), strict=True)
        for index, (record, start, stop) in enumerate(places):
            if old := earlier[index] if earlier else record.follows and not runs and self.runs and self.runs[-1]:
                runs.append(Run(old.novel, len(runs), start, [], {}, old.novel.spellings(), old.before, old.state))
            elif not (record.follows and runs):
                runs.append(Run(NovelSymbols(vocabulary), len(runs), start))
            run, piece = runs[-1], ids[start:stop]
            for place in np.flatnonzero(piece < 0).tolist() if index in has_unknown else ():
                symbol = spelled[read + place]
                if vocabulary.closed:
                    piece[place] = vocabulary.stand_in(symbol, record.source, row_of(record, place))
                else:
                    piece[place] = number = run.novel.number(symbol)
                    run.spellings[number] = symbol
            run.pieces.append(piece)
            for name, column in record.features.items():
                whole = column if len(column) == len(piece) else np.append(column, unknown(name))
                run.features.setdefault(name, []).append(whole)
            offsets.append(self._offset)
            self._offset = 0 if record.ends else self._offset + len(record.symbols)
            read += len(record.symbols)
        return runs, lengths, np.array(offsets), novel

    def _run(self, runs: list[Run], sequences: list[np.ndarray], window: int, values: Arrays, carried: bool) -> None:
        predictor, first = self.predictor, runs[0]
        features = [{name: np.concatenate(pieces) for name, pieces in run.features.items()} for run in runs]
        batch = make_batch(sequences, self.vocabulary, features, [run.before for run in runs if run.before])
        if first.before:
            state = stacked([run.state for run in runs]) if len(runs) > 1 else first.state
        else:
            state = predictor.initial_state(len(runs))
        places, numbers = np.array([[run.start] for run in runs]), np.array([run.number for run in runs])
        for part in batch.windows(window):
            targets, (prediction, state) = part.targets, predictor(Events.of(part), state)
            if predictor.labels:
                values["labels"][numbers[part.mask[:, 0]]] = prediction.labels()[part.mask[:, 0]]
                continue
            where = (places + np.arange(targets.shape[1]))[part.mask]
            values["surprisal"][where] = self._surprisals(prediction, part, where)
            for name, figures in chain(self._figures(prediction, targets), self._times(prediction, part)):
                column = figures[part.mask]
                values[name][where] = self._spell(column, runs, part.mask) if name == "predicted" else column
            if predictor.online_window is not None:
                predictor.learn(prediction, targets)
            places = places + targets.shape[1]
        for row, run in enumerate(runs if carried else ()):
            last_features = {name: float(column[-1]) for name, column in features[row].items()}
            run.before = Before(int(sequences[row][-1]), run.novel.count, last_features)
            run.state, run.pieces, run.features = picked(state, [row]) if predictor.stackable else state, [], {}

    def _surprisals(self, prediction: Prediction, part: Batch, where: np.ndarray) -> np.ndarray:
        ids = part.targets[..., None]
        if self._speller:
            shares = np.full(ids.shape, -np.inf)
            shares[part.mask, 0] = self._shares[where]
            log_probs = self._speller.log_prob(prediction.log_prob, ids, prediction.outcomes.new, shares)
        else:
            log_probs = prediction.log_prob(ids)
        # Rounding can leave a certain symbol a hair above probability 1.
        return (0.0 - log_probs[part.mask, 0].astype(float)).clip(min=0) / math.log(2)

    def _figures(self, prediction: Prediction, targets: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        if self._factors:
            yield from self._factor_figures(prediction, targets)
        if self.predictor.ruled:
            yield "breaks", ~prediction.allowed(targets[..., None])[..., 0]
        if self.request.credit and not self.request.detail:
            yield "credit", prediction.credit(targets)
        if not (self.request.detail or self.request.distribution):
            return
        outcomes, log_probs = prediction.outcomes, prediction.distribution()
        probabilities = np.exp(log_probs)
        if self.request.detail:
            yield "credit", credit(log_probs, (columns := outcomes.columns(targets[..., None]))[..., 0])
            own = np.take_along_axis(log_probs, columns, -1)
            predicted = outcomes.ids(log_probs.argmax(-1, keepdims=True))[..., 0]
            yield "entropy", (0.0 - (probabilities * log_probs.clip(min=-1e4)).sum(-1)).clip(min=0) / math.log(2)
            yield "rank", np.count_nonzero(log_probs >= own - TIE, axis=-1)
            yield "predicted", np.where(predicted == outcomes.new, -1, predicted)
        if self.request.distribution:
            size = len(self.vocabulary)
            yield "distribution", np.dstack([probabilities[..., :size], probabilities[..., size:].sum(-1)])

    def _factor_figures(self, prediction: Prediction, targets: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        """From the distribution of a note's pitch, and from that of its length. NaN for a pair that is no outcome."""
        size = len(self.vocabulary)
        known = np.exp(prediction.distribution()[..., :size])
        for name, values in zip(self._factors, self._factor_values, strict=True):
            masses = known @ np.eye(values.max() + 1, dtype=np.float32)[values] / known.sum(-1, keepdims=True)
            own = np.take_along_axis(masses, values.take(targets[..., None], mode="clip"), -1)[..., 0]
            yield f"{name}_surprisal", np.where(targets < size, -np.log2(own.clip(1e-30, 1)), np.nan)
            if self.request.detail:
                yield f"{name}_entropy", scipy.special.entr(masses).sum(-1) / math.log(2)

    @cached_property
    def _factor_values(self) -> list[np.ndarray]:
        parts = np.array([symbol.partition(":")[::2] for symbol in self.vocabulary.symbols])
        return [np.unique_inverse(values)[1] for values in parts.T]

    def _times(self, prediction: Prediction, part: Batch) -> Iterable[tuple[str, np.ndarray]]:
        if not self.predictor.timed:
            return ()
        waited, left = np.moveaxis(
            np.full((*part.mask.shape, 2), np.nan) if part.seconds is None else part.seconds, 2, 0
        )
        told = prediction.durations(part.targets)[0]
        figures = [told.surprisal(waited)]
        if self._judges:
            wait, rest = prediction.durations()
            low, high = rest.interval()
            figures += [told.quantile(0.5) + 0 * waited, abs(wait.quantile(0.5) - waited)]
            figures += [abs(rest.quantile(0.5) - left), ((low <= left) & (left <= high)) + 0 * left]
        return zip(_TIMES, figures, strict=False)

    def _spell(self, ids: np.ndarray, runs: list[Run], mask: np.ndarray) -> list[str]:
        symbols, rows = self.vocabulary.symbols, np.nonzero(mask)[0].tolist()
        return [
            symbols[index] if 0 <= index < len(symbols) else runs[row].spellings.get(index, NEW_SYMBOL)
            for index, row in zip(ids.tolist(), rows, strict=True)
        ]


def row_of(record: Record, index: int) -> int:
    """Where a symbol stands in its source. The end has the row of the last."""
    return record.rows[min(index, len(record.rows) - 1)] if record.rows else record.row


def blocks(records: Iterable[Record], most: float = math.inf) -> Iterator[list[Record]]:
    block, size = [], 0
    for record in records:
        block.append(record)
        size += len(record.symbols) + 1
        if size >= min(most, _BLOCK):
            yield block
            block, size = [], 0
    if block:
        yield block


def score_together(
    predictors: Sequence[Predictor], records: Iterable[Record], reading: Reading, request: Request
) -> Iterator[list[Scored]]:
    """Each block as every predictor scores it. The records are read once, so they may come from a pipe."""
    scorers = [Scorer(predictor, reading, request) for predictor in predictors]
    for block in blocks(records, 8 * _CELLS / len(predictors[0].vocabulary) if request.distribution else math.inf):
        yield [scorer.score(block) for scorer in scorers]


def score_records(
    predictor: Predictor, records: Iterable[Record], reading: Reading, **request: bool
) -> Iterator[Scored]:
    """`request` has the fields of `Request`."""
    return (scored for (scored,) in score_together([predictor], records, reading, Request(**request)))


def warn_of_novelty(records: Sequence[Record], predictor: Predictor, reading: Reading, spell: bool = False) -> None:
    """Many novel symbols more often mean a misread file than new material."""
    log, source = logging.getLogger("ritornel"), records[0].source
    if lacking := [
        name for name in predictor.attributes if name.startswith(COLUMN) and name not in records[0].features
    ]:
        options = (f"--attributes {name[1:]}" if name != TIME else "--time" for name in lacking)
        log.warning(f"{source}: the model was trained with {', '.join(options)}, and does worse without")
    symbols = reading.fold([symbol for record in records for symbol in record.symbols])
    known = predictor.vocabulary.ids
    novel = [symbol for symbol in symbols if symbol not in known]
    if not novel:
        return
    lowered = {symbol.lower() for symbol in known}
    by_case = sum(symbol.lower() in lowered for symbol in novel) > len(novel) / 2
    if len(novel) >= 0.4 * len(symbols) and (by_case or len(symbols) >= 20):
        cause = f"if that is unexpected, check that --tokens {reading.tokens}, the columns and the encoding suit it"
        cause = "they differ from known ones in letter case; --lowercase ignores that" if by_case else cause
        log.warning(f"{source}: {len(novel) / len(symbols):.0%} of the symbols are novel; {cause}")
    elif records[0].cells and not spell:  # stimuli, which their author can still change
        names = list(dict.fromkeys(novel))
        shown = ", ".join(repr(name[:30]) for name in names[:8]) + (", ..." if len(names) > 8 else "")
        log.info(f"{source}: novel, and so not comparable with known symbols without --spell: {shown}")
