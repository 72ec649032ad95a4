"""The one scoring loop: records in, a figure for each symbol out, a block at a time in constant memory."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from ritornel.core.batches import Batch, Before, cut_batch, group_by_length
from ritornel.core.corpus import laid_out
from ritornel.core.events import Events, novel_symbols
from ritornel.core.prediction import Prediction
from ritornel.core.predictor import Arrays, Part, Predictor, Tabulate
from ritornel.core.speller import Speller
from ritornel.core.states import State, picked, stacked
from ritornel.data.attributes import COLUMN, TIME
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
    """What consecutive records that share a state hand on: within a block, and from one block to the next."""

    novel: NovelSymbols
    spellings: dict[int, str] = field(default_factory=dict)  # of its novel symbols, by id
    before: Before | None = None
    state: State = None


@runtime_checkable
class ScoresLines(Protocol):
    """A predictor that may have a quicker way to the tables with a row for each line."""

    def line_totals(
        self, sources: Sources, reading: Reading, speller: Speller | None, general: Tabulate, threads: int
    ) -> Iterator[Part]:
        """`general` makes those tables from records."""


class _Block(NamedTuple):
    """Records as ids. `ids`, `features`, `novel` and `shares` have an entry for each symbol and each scored end."""

    ids: np.ndarray
    features: dict[str, np.ndarray]
    novel: np.ndarray
    shares: np.ndarray  # as `Speller.log_shares` gives them
    lengths: np.ndarray  # of each record
    offsets: np.ndarray
    runs: list[Run]  # most have no novel symbols and carry nothing, and are `Scorer._plain`
    run_starts: np.ndarray
    run_lengths: np.ndarray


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
        self._plain = self._new_run(None)
        self._judges = request.detail or request.credit
        has_factors = "+" in reading.predict and not predictor.labels
        self._factors = figures.factors_of(reading.predict, self.vocabulary) if has_factors else {}

    def score(self, records: Sequence[Record], earlier: Sequence[Run | None] = ()) -> Scored:
        """`earlier` has for each record the run that it carries on, if any, where sequences are interleaved."""
        block = self._encode(records, earlier)
        runs = block.runs
        sizes = block.run_lengths
        values = self._empty_values(block)
        positions = self._positions_a_call(runs)
        window = min(positions, self.predictor.online_window or _WINDOW)

        # A run whose state is carried in or out is never padded, which would spoil that state.
        last_goes_on = self._goes_on(records[-1])
        all_carried = bool(earlier) or self.predictor.online_window is not None
        carried = np.full(len(runs), all_carried)
        carried[0] |= runs[0].before is not None
        carried[-1] |= last_goes_on
        stackable = bool(earlier) and self.predictor.stackable
        alike = defaultdict(list)
        for index in np.flatnonzero(carried & (sizes > 0)).tolist():
            alike[(sizes[index], runs[index].before is None) if stackable else index].append(index)
        with uncollected() if self.predictor.counts_only else nullcontext():  # a machine's memory is a long chain
            for group in alike.values():
                long = self.predictor.long_windows and len(group) == 1
                state = self._run(block, np.array(group), positions if long else window, values)
                self._carry(block, group, state)
            for fresh in group_by_length(np.where(carried, 0, sizes), positions, window):
                self._run(block, fresh, window, values)
        if earlier:
            self.runs = runs
        else:
            self.runs = runs[-1:] if last_goes_on else []

        lengths = block.lengths
        if self.request.unfinished and self.reading.continuous and self.vocabulary.end:
            kept = block.ids != END  # a stream needs its line ends as inputs all the same
            values = {name: column[kept] for name, column in values.items()}
            lengths = np.array([len(record.symbols) for record in records])
        return Scored(records, lengths, block.offsets, values)

    def _goes_on(self, record: Record) -> bool:
        return not record.ends or self.reading.continuous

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
        written = [record.symbols for record in records]
        symbols = self.reading.fold(list(chain.from_iterable(written)))
        ends = np.array([with_end and record.ends for record in records])
        sizes = np.fromiter(map(len, written), np.int64, len(written))
        lengths = sizes + ends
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

        starts = stops - lengths
        opens_run = np.array([bool(earlier) or not record.follows for record in records])
        opens_run[0] = True
        runs = self._runs(records, earlier, int(opens_run.sum()))
        run_numbers = np.cumsum(opens_run) - 1
        firsts = np.cumsum(sizes) - sizes  # among `symbols`
        for index in np.unique(np.searchsorted(stops, np.flatnonzero(ids < 0), side="right")).tolist():
            number = run_numbers[index]
            if runs[number] is self._plain:
                runs[number] = self._new_run(None)
            own_symbols = symbols[firsts[index] : firsts[index] + sizes[index]]
            self._number_unknown(ids[starts[index] : stops[index]], own_symbols, records[index], runs[number])

        run_starts = starts[opens_run]
        run_lengths = np.diff(run_starts, append=len(ids))
        features = _features(records, starts, len(ids))
        return _Block(ids, features, novel, shares, lengths, self._offsets(records), runs, run_starts, run_lengths)

    def _runs(self, records: Sequence[Record], earlier: Sequence[Run | None], count: int) -> list[Run]:
        """Those that may carry anything have a `Run` of their own."""
        if earlier:
            return [self._new_run(old) for old in earlier]
        if self.predictor.online_window is None:
            runs = [self._plain] * count
        else:
            runs = [self._new_run(None) for _ in range(count)]
        if self._goes_on(records[-1]):
            runs[-1] = self._new_run(None)
        if records[0].follows and self.runs:
            runs[0] = self._new_run(self.runs[-1])
        return runs

    def _offsets(self, records: Sequence[Record]) -> np.ndarray:
        offsets = []
        for record in records:
            offsets.append(self._offset)
            self._offset = 0 if record.ends else self._offset + len(record.symbols)
        return np.array(offsets)

    def _new_run(self, old: Run | None) -> Run:
        """One that carries on from `old`, or else begins a sequence."""
        if old is None:
            return Run(novel_symbols(self.vocabulary, spelled=self.predictor.rule is not None))
        spellings = old.spellings if old.novel.lasting or not self.request.detail else old.novel.spellings()
        return Run(old.novel, spellings, old.before, old.state)

    def _number_unknown(self, ids: np.ndarray, symbols: list[str], record: Record, run: Run) -> None:
        """Replace each -1 among a record's `ids`."""
        for place in np.flatnonzero(ids < 0).tolist():
            if self.vocabulary.closed:
                ids[place] = self.vocabulary.stand_in(symbols[place], record.source, row_of(record, place))
                continue
            ids[place] = number = run.novel.number(symbols[place])
            if self.request.detail:
                run.spellings[number] = symbols[place]

    def _run(self, block: _Block, group: np.ndarray, window: int, values: Arrays) -> State:
        """Fill in the `values` of a group of runs, side by side. Returns the state after them."""
        predictor = self.predictor
        runs = [block.runs[index] for index in group.tolist()]
        befores = [run.before for run in runs if run.before]
        starts = block.run_starts[group]
        batch = cut_batch(block.ids, starts, block.run_lengths[group], self.vocabulary, block.features, befores)
        if not befores:
            state = predictor.initial_state(len(runs))
        else:
            state = stacked([run.state for run in runs]) if len(runs) > 1 else runs[0].state
        for part in batch.windows(window):
            prediction, state = predictor(Events.of(part, [run.novel for run in runs]), state)
            if predictor.labels:
                going_on = part.mask[:, 0]
                values["labels"][group[going_on]] = prediction.labels()[going_on]
                continue
            places = np.where(part.mask, starts[:, None] + np.arange(part.mask.shape[1]), 0)
            filled = places[part.mask]
            for name, found in self._figures(prediction, part, block.novel[places] > 0, block.shares[places]).items():
                column = found[part.mask]
                values[name][filled] = self._named(column, runs, part.mask) if name == "predicted" else column
            if predictor.online_window is not None:
                predictor.learn(prediction, part.targets)
            starts = starts + part.mask.shape[1]
        return state

    def _carry(self, block: _Block, group: list[int], state: State) -> None:
        """Leave in each run what the next block needs of it."""
        for row, index in enumerate(group):
            run = block.runs[index]
            last = block.run_starts[index] + block.run_lengths[index] - 1
            last_features = {name: float(values[last]) for name, values in block.features.items()}
            run.before = Before(int(block.ids[last]), run.novel.count, last_features)
            run.state = picked(state, [row]) if self.predictor.stackable else state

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


def _features(records: Sequence[Record], starts: np.ndarray, size: int) -> dict[str, np.ndarray]:
    """Beside the ids of the records, which begin at the `starts`."""
    features = {}
    for name in dict.fromkeys(chain.from_iterable([record.features for record in records])):
        holders = [index for index, record in enumerate(records) if name in record.features]
        features[name] = laid_out(name, starts[holders], [records[index].features[name] for index in holders], size)
    return features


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
