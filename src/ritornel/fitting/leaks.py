"""Finding a log's columns that were filled in afterwards. A model that reads one looks right, and fails when live."""

import logging

import numpy as np

from ritornel import lazy_pandas as pd
from ritornel.core.corpus import Corpus
from ritornel.data.attributes import COLUMN, TEXT, TIME

_FEWEST = 20  # errors, or numbers, on which to judge
_SAMPLE = 50_000  # events


def warn_of_leaks(corpus: Corpus) -> None:
    if not (names := [name for name in corpus.features if name.startswith(COLUMN) and name != TIME]):
        return
    corpus = corpus.select(np.flatnonzero((corpus.lengths > 1) & (corpus.offsets[:-1] < _SAMPLE)))
    ids, firsts, lasts = corpus.ids, corpus.offsets[:-1], corpus.offsets[1:] - 1 - corpus.vocabulary.end
    inner, times = np.delete(np.arange(len(ids)), corpus.offsets[1:] - 1), corpus.features.get(TIME, ids * np.nan)
    left = times[lasts].repeat(corpus.lengths) - times
    for name in names:
        values, endings = corpus.features[name], np.array(corpus.labels or ids[lasts])
        told = {
            "the next event": _settles(values[inner], ids[inner], ids[inner + 1]),
            "the label" if corpus.labels else "how a case ends": _settles(values[firsts], ids[firsts], endings),
            "when a case ends": any(_ranks(v[firsts], left[firsts]) for v in (values, values - times)),
        }
        if what := next(filter(told.get, told), None):
            remedy = "if it is filled in only afterwards, leave it out of --attributes"
            logging.getLogger("ritornel").warning(f"the column {name[1:]!r} gives away {what}; {remedy}")


def _settles(values: np.ndarray, symbols: np.ndarray, outcomes: np.ndarray) -> bool:
    """Whether the values remove nine tenths of the errors that the symbols alone leave."""
    table = pd.DataFrame({"value": values, "symbol": symbols, "outcome": outcomes})

    def errors(*given: str) -> int:
        counts = table.value_counts([*given, "outcome"], dropna=False)
        return len(table) - counts[counts > 2].groupby(list(given), dropna=False).max().sum()  # an id explains nothing

    return errors("symbol") >= max(_FEWEST, 10 * errors("symbol", "value"))


def _ranks(values: np.ndarray, seconds: np.ndarray) -> bool:
    table = pd.DataFrame({"value": values, "seconds": seconds})[values < TEXT]
    return bool(abs(table.corr("spearman", _FEWEST).to_numpy()[0, 1]) > 0.98)
