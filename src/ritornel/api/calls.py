"""Whether events are written as calls, with a verb and a name in one word: `lock(L12)`, `open:3` or `f1.close()`.

They are read as two symbols if a sample then has a law for each name, and the names are not activities themselves.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from statistics import fmean, pvariance

import numpy as np

from ritornel.api.words_or_characters import rule_of_sample
from ritornel.data.default_tokens import sample_of
from ritornel.data.grid import Picked
from ritornel.data.reading import Reading, Record
from ritornel.data.tokenisers import CALLS, tokeniser
from ritornel.rules.cases import KnowsNames

_SCREENED = 50  # sequences
_CALLS_SHARE = 0.3  # of their words
# Where the name explains this share of the variance of an event's place in its case, it names a step of a process, as
# in `repair:start`. That is asked of plain words only, since numbers and paths often come in a set order.
_FIXED_PLACES = 0.3
_PLAIN_WORD = re.compile(r"[^\W\d]+(-[^\W\d]+)*")
_COMMON = 0.1  # events a case. A rarer name shows too little of its place


def as_calls(records: Iterable[Record], reading: Reading, deadline: float) -> tuple[Iterator[Record], bool]:
    """The records, cut again if they hold calls; and whether they do."""
    rest = iter(records)
    sample = sample_of(rest)
    everything = chain(sample, rest)
    return (map(_cut, everything), True) if _hold_calls(sample, reading, deadline) else (everything, False)


def _hold_calls(sample: Sequence[Record], reading: Reading, deadline: float) -> bool:
    if reading.continuous or not all(record.ends for record in sample):
        return False
    is_cut = []
    for record in sample[:_SCREENED]:
        parts = set(_cut(record).symbols)
        is_cut += [word not in parts for symbol in record.symbols for word in symbol.split()]
    if sum(is_cut) <= _CALLS_SHARE * len(is_cut):
        return False
    records = list(map(_cut, sample))
    laws = rule_of_sample(records, reading, ["names"], deadline).laws
    return any(isinstance(law, KnowsNames) and not law.columns and not _have_fixed_places(records, law) for law in laws)


def _have_fixed_places(records: Sequence[Record], law: KnowsNames) -> bool:
    places = defaultdict[str, list[float]](list)
    for record in records:
        for position, symbol in enumerate(record.symbols):
            if symbol not in law.keywords and _PLAIN_WORD.fullmatch(symbol):
                places[symbol].append(position / len(record.symbols))
    recurring = [own for own in places.values() if len(own) > _COMMON * len(records)]
    if len(recurring) < 2:
        return False
    means = [mean for own in recurring for mean in [fmean(own)] * len(own)]
    return pvariance(means) > _FIXED_PLACES * pvariance(chain.from_iterable(recurring))


def _cut(record: Record) -> Record:
    """The parts of an event share its row and its cells."""
    cut = tokeniser(CALLS)
    if record.text is not None:
        return replace(record, symbols=cut(record.text))
    parts = list(map(cut, record.symbols))
    symbols = list(chain.from_iterable(parts))
    if record.rows is None:
        return replace(record, symbols=symbols)
    owners = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    rows = [record.rows[owner] for owner in owners]
    features = {name: values[owners] for name, values in record.features.items()}
    return replace(record, symbols=symbols, rows=rows, features=features, cells=Picked(record.cells, owners))
