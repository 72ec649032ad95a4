"""Whether a rule's mistakes on labelled sequences are the labels' fault.

A wrong label is as likely on any sequence. A rule that is only nearly right errs more on one side than on the other, or
on longer sequences, or on those that have some run of symbols.
"""

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.rule import Rule
from ritornel.rules.chance import any_in_excess
from ritornel.rules.evidence import mistakes

_FEWEST_MISTAKES = 40  # fewer would look random whatever their cause
_LENGTH_CLASSES = 4
_LONGEST_RUN = 3  # symbols
_SYMBOLS = 300_000  # that are looked at for runs


def only_labels_are_wrong(rule: Rule, corpus: Corpus) -> bool:
    """True also if it makes no mistakes."""
    wrong = mistakes(rule, corpus)
    if wrong.sum() < _FEWEST_MISTAKES:
        return not wrong.any()
    keeps = wrong != np.array([label == rule.valid_label for label in corpus.labels or ()])
    quantiles = np.quantile(corpus.lengths, np.arange(1, _LENGTH_CLASSES) / _LENGTH_CLASSES)
    length_classes = np.searchsorted(quantiles, corpus.lengths)
    if any(_stand_out(groups, wrong, wrong.mean()) for groups in (keeps, length_classes, 2 * length_classes + keeps)):
        return False

    ids = corpus.ids[:_SYMBOLS].astype(np.int64)
    lines = np.repeat(np.arange(len(corpus)), corpus.lengths)[:_SYMBOLS]
    runs = keeps[lines].astype(np.int64)
    for back in range(_LONGEST_RUN):
        runs = np.unique(runs * (ids.max() + 1) + np.roll(ids, back), return_inverse=True)[1]
        own_runs, holders = np.divmod(np.unique(runs * len(corpus) + lines), len(corpus))
        if _stand_out(own_runs, wrong[holders], wrong.mean()):
            return False
    return True


def _stand_out(groups: np.ndarray, wrong: np.ndarray, usual: float) -> bool:
    """Whether any group has more mistakes than the `usual` share explains."""
    return any_in_excess(np.bincount(groups, wrong), usual * np.bincount(groups))
