"""The columns and times of a log as a network's inputs: rows of a table, and numbers from -1 to 1.

Nothing has to say what kind a column is, since it is read in three ways at once. A common value has a row of its own.
A number, or a date's distance from its event, fills a scale from the left. And any value is compared with the case's
first and latest ones, which works as well for values that training never had.

What the laws of a rule know is one more column, whose numbers are the flags of `core/facts.py`.
"""

import logging
from collections.abc import Sequence
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field, PositiveFloat

from ritornel.core.batches import Batch
from ritornel.core.corpus import Corpus
from ritornel.core.durations import bin_edges
from ritornel.core.events import Events
from ritornel.core.facts import FACTS, flags
from ritornel.data.attributes import CASE, COLUMN, TEXT, TIME
from ritornel.options import Options

_GAP, _UNKNOWN, _KNOWN = range(3)  # rows of a column
_COMPARED = 8  # earlier events
_STEPS = 8  # of a scale
_HOUR, _DAY, _YEAR = 3600, 86400, 365 * 86400
_FEWEST_CASES, _MOST_VALUES = 4, 5000  # for a value to have a row
_RELABELLED, _WITHHELD = 0.15, 0.06  # shares of the rows of a batch
_BROKEN = 0.1  # the share of the rows in which the facts stop at some point, as they do where a case breaks the rule
_FACTS = FACTS[0]  # the name of their column

_Rising = AfterValidator(sorted)


class Column(Options):
    name: str  # of the feature
    values: Annotated[list[float], _Rising] = Field(default_factory=list)  # those that have a row
    scale: Annotated[list[float], _Rising] = Field(default_factory=list)  # quantiles, if it holds numbers
    dates: bool = False

    @classmethod
    def of(cls, name: str, corpus: Corpus) -> Self:
        values, times = corpus.features[name], corpus.features.get(TIME)
        distinct, kinds = np.unique(values, return_inverse=True)
        pairs = np.unique(np.arange(len(corpus)).repeat(corpus.lengths) * len(distinct) + kinds)
        # A log of a few long cases has its values counted by event.
        counts = np.bincount(pairs % len(distinct) if len(corpus) > 20 else kinds) * ~np.isnan(distinct)
        common = [at for at in np.argsort(-counts, kind="stable")[:_MOST_VALUES] if counts[at] >= _FEWEST_CASES]
        if not (numeric := values < TEXT).any():
            return cls(name=name, values=distinct[common].tolist())
        if times is not None and (timed := numeric & ~np.isnan(times)).any():
            distances = (values - times)[timed]
            if np.median(abs(distances)) < 10 * _YEAR < np.median(times[timed]) / 2:
                return cls(name=name, scale=_scale(distances), dates=True)
        return cls(name=name, values=distinct[common].tolist(), scale=_scale(values[numeric]))


class Clock(Options):
    """The edges of the bins in which times are predicted, and the scales on which they are read. All are seconds."""

    waits: Annotated[list[PositiveFloat], _Rising] = Field(min_length=1)
    remaining: Annotated[list[PositiveFloat], _Rising] = Field(min_length=1)
    wait_scale: Annotated[list[float], _Rising]
    age_scale: Annotated[list[float], _Rising]

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        times, starts = corpus.features[TIME], corpus.offsets[:-1][corpus.lengths > 0]
        first, last = (end.reduceat(times, starts).repeat(np.diff([*starts, len(times)])) for end in (np.fmin, np.fmax))
        waits = np.delete(np.diff(times), starts[1:] - 1)
        wait, age = (_scale(np.append(seconds[seconds > 0], 0), 2 * _STEPS) for seconds in (waits, times - first))
        return cls(waits=bin_edges(waits), remaining=bin_edges(last - times), wait_scale=wait, age_scale=age)


def described(corpus: Corpus, earlier: Sequence[Column] = (), clock: Clock | None = None) -> dict[str, Any]:
    """A design's `columns` and `clock`. Earlier ones keep their places and scales, and gain the new values."""
    found = {name: Column.of(name, corpus) for name in corpus.features if name.startswith(COLUMN) and name != TIME}
    if _FACTS in corpus.features:
        found[_FACTS] = Column(name=_FACTS)
    values = (sorted({*own.values, *found.pop(own.name, own).values}) for own in earlier)
    columns = [own.model_copy(update={"values": more}) for own, more in zip(earlier, values, strict=True)]
    return {
        "columns": [*columns, *found.values()],
        "clock": clock or (Clock.of(corpus) if TIME in corpus.features else None),
    }


def _scale(numbers: np.ndarray, steps: int = _STEPS) -> list[float]:
    return np.unique(np.quantile(numbers, np.linspace(0, 1, steps + 1), method="lower")).tolist()


def _filled(numbers: np.ndarray, scale: list[float]) -> np.ndarray:
    """[..., steps]: each goes from -1/2 to 1/2 as the number crosses it. All are 0 for a gap or a text."""
    knots = np.array(scale)
    shares = (np.where(numbers < TEXT, numbers, np.nan)[..., None] - knots[:-1]) / np.diff(knots)
    return np.nan_to_num(shares.clip(0, 1) - 0.5)


class Attributes:
    """A state is [batch, 1 + _COMPARED, features]: each one's first value in the case, and then its latest ones."""

    def __init__(self, columns: list[Column], clock: Clock | None) -> None:
        self._columns, self._clock = columns, clock
        self._values = [np.array([*column.values, np.inf]) for column in columns]
        self._of_numbers = {c.name for c in columns if c.scale and all(value < TEXT for value in c.values)}
        self.names = [column.name for column in columns] + [TIME] * bool(clock)
        self.given = [name for name in self.names if name != _FACTS]  # those that the user's data has
        kinds: dict[str, Sequence[object]] = {column.name: ["", "?", *column.values] for column in columns}
        kinds |= {"hour": range(1 + 24), "weekday": range(1 + 7)} if clock else {}
        self.rows = [(name, value) for name, values in kinds.items() for value in values]  # of the table
        self.offsets = np.cumsum([0, *map(len, kinds.values())])[:-1]
        self.width = self.read(Events.one(0, 0, {}), self.initial_state(1))[1].shape[-1] if self.names else 0

    def initial_state(self, batch: int) -> np.ndarray:
        return np.full((batch, 1 + _COMPARED, len(self.names)), np.nan)

    def _check_numbers(self, name: str, values: np.ndarray) -> None:
        """Say once if a column that was learned as numbers now holds none."""
        if name in self._of_numbers and not (values < TEXT).any() and (values >= TEXT).any():
            self._of_numbers.remove(name)
            cause = f"the column {name[1:]!r} was learned as numbers, and has text here, which counts as unknown"
            logging.getLogger("ritornel").warning(f"{cause}; if those are numbers, write them without their units")

    def read(self, events: Events, state: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows and the numbers, both [batch, time, ...], and the next state."""
        missing, steps = np.full(events.ids.shape, np.nan), np.arange(events.ids.shape[1])
        now = np.dstack([events.attributes.get(name, missing) for name in self.names])
        whole = np.hstack([state, now])
        # Before the place of a first value all are gaps, with which nothing is compared. So it does not look ahead.
        first = np.take_along_axis(whole, np.isnan(whole).argmin(1)[:, None], 1)
        earlier = whole[:, steps[:, None] + np.arange(1, 1 + _COMPARED)]
        rows, numbers = [], [np.empty((*missing.shape, 0))]
        for index, (column, known) in enumerate(zip(self._columns, self._values, strict=True)):
            if column.name == _FACTS:
                facts = flags(events.attributes, missing.shape)
                rows.append(np.where(facts.any(-1), _UNKNOWN, _GAP))
                numbers.append(facts)
                continue
            values = now[..., index]
            self._check_numbers(column.name, values)
            place = np.searchsorted(known[:-1], values)
            rows.append(np.where(known[place] == values, _KNOWN + place, np.where(np.isnan(values), _GAP, _UNKNOWN)))
            numbers.append(_filled(values - now[..., -1] if column.dates else values, column.scale))
            if not column.name.startswith(CASE):
                numbers += [others[..., index] == values[..., None] for others in (earlier, first[:, None])]
        if self._clock:
            times = now[..., -1]
            for unit, count in (_HOUR, 24), (_DAY, 7):
                rows.append(np.nan_to_num(1 + times // unit % count))
                angles = 2 * np.pi * times[..., None] / (unit * count) * [1, 2]
                numbers += [np.nan_to_num(np.sin(angles)), np.nan_to_num(np.cos(angles))]
            numbers.append(_filled(times - earlier[..., -1, -1], self._clock.wait_scale))
            numbers.append(_filled(times - first[..., -1], self._clock.age_scale))
        later = np.hstack([first, whole[:, -_COMPARED:]])
        return np.dstack(rows).astype(np.int64) + self.offsets, np.dstack(numbers).astype(np.float32), later


def disguise(batch: Batch, rng: np.random.Generator) -> None:
    """Train for what scoring will meet: values that are novel, and events whose cells or times are not known."""
    if _FACTS in batch.features:
        _withhold_facts(batch, rng)
    if not (named := {name: values for name, values in batch.features.items() if name.startswith(COLUMN)}):
        return
    rows, time = batch.mask.shape
    lots = rng.random((rows, 1)) / _WITHHELD
    unknown = np.arange(time) >= rng.random((rows, 1)) * batch.mask.sum(1, keepdims=True) * (lots > 0.25)
    for name, values in named.items():
        values[unknown & (lots < (0.25 if name == TIME or name.startswith(CASE) else 1))] = np.nan
        if name != TIME:  # the next number has no row, but the same size and equals
            chosen = rng.random(rows) < _RELABELLED
            values[chosen] = np.nextafter(values[chosen], np.inf)


def _withhold_facts(batch: Batch, rng: np.random.Generator) -> None:
    """A novel symbol breaks most rules, though not a law of names. So it ends the facts in half of the rows."""
    rows, time = batch.mask.shape
    is_late = np.arange(time) >= rng.random((rows, 1)) * batch.mask.sum(1, keepdims=True)
    withheld = is_late & (rng.random((rows, 1)) < _BROKEN)
    withheld |= (batch.novel_count > 0) & (rng.random((rows, 1)) < 0.5)
    for name in batch.features.keys() & FACTS:
        batch.features[name][withheld] = 0
