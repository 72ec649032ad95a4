"""The one scoring loop: records in, a figure for each symbol out, a block at a time in constant memory."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from ritornel.core.batches import Batch, Before, group_by_length, make_batch
from ritornel.core.events import Events, novel_symbols
from ritornel.core.prediction import Prediction
from ritornel.core.predictor import Arrays, Part, Predictor, Tabulate
from ritornel.core.speller import Speller
from ritornel.core.states import State, picked, stacked
from ritornel.data.attributes import COLUMN, TIME, unknown
from ritornel.data.blocks import BLOCK, blocks
from ritornel.data.reading import Reading, Record
from ritornel.data.sources import Sources
from ritornel.data.vocabulary import END, NEW_SYMBOL, NovelSymbols
from ritornel.garbage import uncollected
from ritornel.scoring import figures
from ritornel.scoring.spelling import speller_for, symbol_log_probs

_BLOCK = BLOCK  # symbols scored at a time
_POSITIONS = 4096  # in one call of the predictor
_FEWEST_POSITIONS = 16  # in one call, however wide its distributions are
_WINDOW = 256  # positions in one row of a call
_CELLS = 1 << 21  # of whole distributions, in one call
_SUSPECT_NOVELTY = 0.4  # the share of novel symbols that more often means a misread file than new material
_ENOUGH_TO_SUSPECT = 20  # symbols


@dataclass(frozen=True)
class Request:
    unfinished: bool = False  # leave out the end symbols
    detail: bool = False  # add entropy, rank, predicted and credit
    distribution: bool = False  # add the probabilities [symbols, V + 1]; the last is that of all novel symbols
    credit: bool = False  # add credit alone, which is cheaper
    spell: bool | None = None  # whether an unknown word pays for its spelling; None leaves it to `speller_for`


@dataclass(frozen=True)
class Scored:
    """Record i has `lengths[i]` consecutive entries in each of `values`: its symbols, then its end if that is scored.

    `values` has surprisal (bits) and novel, and what the request added. `credit` is 1/k where the symbol is
    one of k likeliest, and otherwise 0; to expect some novel symbol is not to name it, and earns nothing.
    A classifier gives novel, and `labels`: log probabilities for each sequence.
    A model with a rule adds `breaks`, 1 at the first symbol of a line that it does not allow.
    A timed model adds time_surprisal, and with credit the rest of `figures.TIMES`, all NaN where there is no such time.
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
    start: int  # in the block's arrays
    pieces: list[np.ndarray] = field(default_factory=list)
    features: dict[str, list[np.ndarray]] = field(default_factory=dict)
    spellings: dict[int, str] = field(default_factory=dict)  # of its novel symbols, by id
    before: Before | None = None
    state: State = None


@runtime_checkable
class ScoresLines(Protocol):
    """A predictor that may have a quicker way to the tables with a row for each line."""

    def line_totals(
        self, sources: Sources, reading: Reading, speller: Speller | None, general: Tabulate
    ) -> Iterator[Part]:
        """`general` makes those tables from records."""


class _Block(NamedTuple):
    """Records as ids. `novel` and `shares` have an entry for each symbol and each end that is scored."""

    runs: list[Run]
    lengths: np.ndarray
    offsets: np.ndarray
    novel: np.ndarray
    shares: np.ndarray  # as `Speller.log_shares` gives them


class Scorer:
    """Scores successive blocks of records with one predictor, and carries a stream's state between them."""

    def __init__(self, predictor: Predictor, reading: Reading, request: Request) -> None:
        self.predictor = predictor
        self.reading = reading
        self.request = request
        self.vocabulary = predictor.vocabulary
        self.runs: list[Run] = []  # those of the latest block that may go on
        self._speller = None if predictor.labels else speller_for(predictor, reading, request.spell)
        self._offset = 0  # symbols so far in a line that comes in pieces
        self._judges = request.detail or request.credit
        has_factors = "+" in reading.predict and not predictor.labels
        self._factors = figures.factors_of(reading.predict, self.vocabulary) if has_factors else {}

    def score(self, records: Sequence[Record], earlier: Sequence[Run | None] = ()) -> Scored:
        """`earlier` has for each record the run that it carries on, if any, where sequences are interleaved."""
        block = self._encode(records, earlier)
        runs, lengths = block.runs, block.lengths
        values = self._empty_values(block)
        sequences = [np.concatenate(run.pieces) for run in runs]
        sizes = np.array([len(sequence) for sequence in sequences])
        positions = self._positions_a_call(runs)
        window = min(positions, self.predictor.online_window or _WINDOW)

        # A run whose state is carried in or out is never padded, which would spoil that state.
        last_goes_on = not records[-1].ends or self.reading.continuous
        all_carried = bool(earlier) or self.predictor.online_window is not None
        carried = np.array([all_carried or run.before is not None for run in runs])
        carried[-1] |= last_goes_on
        stackable = bool(earlier) and self.predictor.stackable
        alike = defaultdict(list)
        for index in np.flatnonzero(carried & (sizes > 0)).tolist():
            alike[(sizes[index], runs[index].before is None) if stackable else index].append(index)
        with uncollected() if self.predictor.counts_only else nullcontext():  # a machine's memory is a long chain
            for group in alike.values():
                long = self.predictor.long_windows and len(group) == 1
                state = self._run(block, group, sequences, positions if long else window, values)
                self._carry([runs[index] for index in group], state)
            for fresh in group_by_length(np.where(carried, 0, sizes), positions, window):
                self._run(block, fresh.tolist(), sequences, window, values)
        if earlier:
            self.runs = runs
        else:
            self.runs = runs[-1:] if last_goes_on else []

        if self.request.unfinished and self.reading.continuous and self.vocabulary.end:
            kept = np.concatenate(sequences) != END  # a stream needs its line ends as inputs all the same
            values = {name: column[kept] for name, column in values.items()}
            lengths = np.array([len(record.symbols) for record in records])
        return Scored(records, lengths, block.offsets, values)

    def _positions_a_call(self, runs: list[Run]) -> int:
        request = self.request
        dense_credit = request.credit and not self.predictor.sparse_credit
        if not (self._factors or request.detail or request.distribution or dense_credit):
            return _POSITIONS
        width = len(self.vocabulary) + min(max(run.novel.count for run in runs), self.vocabulary.remembered)
        return int(np.clip(_CELLS // width, _FEWEST_POSITIONS, _POSITIONS))

    def _empty_values(self, block: _Block) -> Arrays:
        count = len(block.novel)
        kinds: dict[str, type] = {} if self.predictor.labels else {"surprisal": float}
        if self.request.detail:
            kinds |= {"entropy": float, "rank": int, "predicted": object}
        if self._judges:
            kinds["credit"] = float
        for figure in ("surprisal", "entropy") if self.request.detail else ("surprisal",):
            kinds |= {f"{name}_{figure}": float for name in self._factors}
        if self.predictor.ruled:
            kinds["breaks"] = int
        if self.predictor.timed:
            kinds |= dict.fromkeys(figures.TIMES if self._judges else ["time_surprisal"], float)
        values: Arrays = {name: np.zeros(count, kind) for name, kind in kinds.items()}
        values["novel"] = block.novel
        if self.predictor.labels:
            values["labels"] = np.zeros((len(block.runs), len(self.predictor.labels)))
        if self.request.distribution:
            values["distribution"] = np.zeros((count, len(self.vocabulary) + 1), np.float32)
        return values

    def _encode(self, records: Sequence[Record], earlier: Sequence[Run | None]) -> _Block:
        vocabulary = self.vocabulary
        with_end = vocabulary.end and (self.reading.continuous or not self.request.unfinished)
        with_end |= bool(self.predictor.labels)  # whose place is where a classifier reads the last symbol
        symbols = self.reading.fold([symbol for record in records for symbol in record.symbols])
        ends = np.array([with_end and record.ends for record in records])
        lengths = np.array([len(record.symbols) for record in records]) + ends
        stops = np.cumsum(lengths)
        is_symbol = np.ones(stops[-1], bool)
        is_symbol[stops[ends] - 1] = False
        ids = np.full(stops[-1], END, np.int64)
        ids[is_symbol] = vocabulary.look_up(symbols)
        novel = ((ids < 0) | (ids > vocabulary.seen)).astype(np.int64)
        shares = np.full(len(ids), -np.inf)
        if self._speller:
            outside = (ids < 0) | (ids == self._speller.stand_in)
            shares[outside] = self._speller.log_shares([symbols[at] for at in np.flatnonzero(outside[is_symbol])])

        has_unknown = set(np.searchsorted(stops, np.flatnonzero(ids < 0), side="right").tolist())
        runs: list[Run] = []
        offsets = []
        read = 0  # of `symbols`
        places = zip(records, (stops - lengths).tolist(), stops.tolist(), strict=True)
        for index, (record, start, stop) in enumerate(places):
            if earlier:
                runs.append(self._new_run(earlier[index], start))
            elif not record.follows:
                runs.append(self._new_run(None, start))
            elif not runs:
                runs.append(self._new_run(self.runs[-1] if self.runs else None, start))
            run, piece = runs[-1], ids[start:stop]
            if index in has_unknown:
                self._number_unknown(piece, symbols[read : read + len(record.symbols)], record, run)
            run.pieces.append(piece)
            for name, column in record.features.items():
                whole = column if len(column) == len(piece) else np.append(column, unknown(name))
                run.features.setdefault(name, []).append(whole)
            offsets.append(self._offset)
            self._offset = 0 if record.ends else self._offset + len(record.symbols)
            read += len(record.symbols)
        return _Block(runs, lengths, np.array(offsets), novel, shares)

    def _new_run(self, old: Run | None, start: int) -> Run:
        """One that carries on from `old`, or else begins a sequence."""
        if old is None:
            return Run(novel_symbols(self.vocabulary, spelled=self.predictor.rule is not None), start)
        spellings = old.spellings if old.novel.lasting or not self.request.detail else old.novel.spellings()
        return Run(old.novel, start, spellings=spellings, before=old.before, state=old.state)

    def _number_unknown(self, ids: np.ndarray, symbols: list[str], record: Record, run: Run) -> None:
        """Replace each -1 among a record's `ids`."""
        for place in np.flatnonzero(ids < 0).tolist():
            if self.vocabulary.closed:
                ids[place] = self.vocabulary.stand_in(symbols[place], record.source, row_of(record, place))
                continue
            ids[place] = number = run.novel.number(symbols[place])
            if self.request.detail:
                run.spellings[number] = symbols[place]

    def _run(self, block: _Block, group: list[int], sequences: list[np.ndarray], window: int, values: Arrays) -> State:
        """Fill in the `values` of a group of runs, side by side. Returns the state after them."""
        predictor = self.predictor
        runs = [block.runs[index] for index in group]
        features = [{name: np.concatenate(pieces) for name, pieces in run.features.items()} for run in runs]
        befores = [run.before for run in runs if run.before]
        batch = make_batch([sequences[index] for index in group], self.vocabulary, features, befores)
        if not befores:
            state = predictor.initial_state(len(runs))
        else:
            state = stacked([run.state for run in runs]) if len(runs) > 1 else runs[0].state
        starts = np.array([[run.start] for run in runs])
        for part in batch.windows(window):
            prediction, state = predictor(Events.of(part, [run.novel for run in runs]), state)
            if predictor.labels:
                going_on = part.mask[:, 0]
                values["labels"][np.array(group)[going_on]] = prediction.labels()[going_on]
                continue
            places = np.where(part.mask, starts + np.arange(part.mask.shape[1]), 0)
            for name, found in self._figures(prediction, part, block.novel[places] > 0, block.shares[places]).items():
                column = found[part.mask]
                values[name][places[part.mask]] = (
                    self._named(column, runs, part.mask) if name == "predicted" else column
                )
            if predictor.online_window is not None:
                predictor.learn(prediction, part.targets)
            starts = starts + part.mask.shape[1]
        return state

    def _carry(self, runs: list[Run], state: State) -> None:
        """Leave in each run what the next block needs of it, and nothing else."""
        for row, run in enumerate(runs):
            last_id = int(np.concatenate(run.pieces)[-1])
            last_features = {name: float(np.concatenate(pieces)[-1]) for name, pieces in run.features.items()}
            run.before = Before(last_id, run.novel.count, last_features)
            run.state = picked(state, [row]) if self.predictor.stackable else state
            run.pieces, run.features = [], {}

    def _figures(self, prediction: Prediction, part: Batch, novel: np.ndarray, shares: np.ndarray) -> Arrays:
        """All that was requested, at each position [rows, time]."""
        request, outcomes, targets = self.request, prediction.outcomes, part.targets
        ids = targets[..., None]
        shares = np.where(part.mask, shares, -np.inf)[..., None]
        log_probs = symbol_log_probs(prediction.log_prob, ids, outcomes, self._speller, shares)[..., 0].astype(float)
        # Rounding can leave a certain symbol a hair above probability 1.
        found = {"surprisal": (0.0 - log_probs).clip(min=0) / math.log(2)}
        if self.predictor.ruled:
            found["breaks"] = ~prediction.allowed(ids)[..., 0]
        if self.predictor.timed:
            found |= figures.of_times(prediction, part, self._judges)
        if request.detail or request.distribution or self._factors:
            whole = prediction.distribution()
            found |= figures.of_factors(whole, targets, self._factors, request.detail)
            if request.distribution:
                found["distribution"] = figures.probabilities(whole, len(self.vocabulary))
        if self._judges:
            pooled = figures.is_pooled(outcomes, targets, novel, self.predictor.foreign)
            if request.detail:
                found |= figures.in_detail(whole, outcomes, targets, pooled, log_probs)
            else:
                found["credit"] = prediction.credit(targets)
            found["credit"] = np.where(pooled, figures.is_recalled(outcomes, targets, log_probs), found["credit"])
        return found

    def _named(self, ids: np.ndarray, runs: list[Run], mask: np.ndarray) -> list[str]:
        symbols, rows = self.vocabulary.symbols, np.nonzero(mask)[0].tolist()
        return [
            symbols[index] if 0 <= index < len(symbols) else runs[row].spellings.get(index, NEW_SYMBOL)
            for index, row in zip(ids.tolist(), rows, strict=True)
        ]


def row_of(record: Record, index: int) -> int:
    """Where a symbol stands in its source. The end has the row of the last."""
    return record.rows[min(index, len(record.rows) - 1)] if record.rows else record.row


def score_together(
    predictors: Sequence[Predictor], records: Iterable[Record], reading: Reading, request: Request
) -> Iterator[list[Scored]]:
    """Each block as every predictor scores it. The records are read once, so they may come from a pipe."""
    scorers = [Scorer(predictor, reading, request) for predictor in predictors]
    most = 8 * _CELLS / len(predictors[0].vocabulary) if request.distribution else math.inf
    for block in blocks(records, min(most, _BLOCK)):
        yield [scorer.score(block) for scorer in scorers]


def score_records(
    predictor: Predictor, records: Iterable[Record], reading: Reading, **request: Any
) -> Iterator[Scored]:
    """`request` has the fields of `Request`."""
    return (scored for (scored,) in score_together([predictor], records, reading, Request(**request)))


def warn_of_novelty(records: Sequence[Record], predictor: Predictor, reading: Reading) -> None:
    """Many novel symbols more often mean a misread file than new material."""
    log, source = logging.getLogger("ritornel"), records[0].source
    lacking = [name for name in predictor.attributes if name.startswith(COLUMN) and name not in records[0].features]
    if lacking:
        options = (f"--attributes {name[1:]}" if name != TIME else "--time" for name in lacking)
        log.warning(f"{source}: the model was trained with {', '.join(options)}, and does worse without")
    symbols = reading.fold([symbol for record in records for symbol in record.symbols])
    known = predictor.vocabulary.ids
    novel = [symbol for symbol in symbols if symbol not in known]
    if predictor.compares_names or not novel or len(novel) < _SUSPECT_NOVELTY * len(symbols):
        return
    lowered = {symbol.lower() for symbol in known}
    if sum(symbol.lower() in lowered for symbol in novel) > len(novel) / 2:
        cause = "they differ from known ones in letter case; --lowercase ignores that"
    elif len(symbols) >= _ENOUGH_TO_SUSPECT:
        cause = f"if that is unexpected, check that --tokens {reading.tokens}, the columns and the encoding suit it"
    else:
        return
    log.warning(f"{source}: {len(novel) / len(symbols):.0%} of the symbols are novel; {cause}")
