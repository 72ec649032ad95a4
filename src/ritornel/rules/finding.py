"""What the chooser asks of each kind of law.

The folder of a kind has a module `find.py`, with a function `find(job, start)`. It searches `job.training`, keeps to
`job.deadline`, and returns its best `Finding`, or None if it sees nothing. It should see that quickly, since every kind
is asked about all data, natural text included. Whether the law is kept is the chooser's business.

`start` is None at first. Later it is what the finder found on a part of the same data, or what `--init` holds.
`job.rule` has the laws of earlier kinds that are worth keeping and hold on longer lines. They may leave nothing.
In a labelled corpus there are just two labels, and each sequence has its end.
"""

from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import NamedTuple

from ritornel.core.law import KINDS, Law
from ritornel.fitting.job import Job

# Labels that say yes, and names of a column in which yes means that a sequence is bad.
_YES = {"1", "1.0", "+", "+1", "true", "t", "yes", "y", "positive", "pos"}
_GOOD = {"valid", "accept", "accepted", "ok", "good", "normal", "pass", "passed", "correct", "grammatical"}
_BAD_COLUMNS = ("anomal", "abnormal", "odd", "outlier", "invalid", "bad", "error", "fail", "fraud", "alert", "reject")


class Finding(NamedTuple):
    """A law, and what its finder saw that bears on the choice. Only the law and the label are stored."""

    law: Law
    valid_label: str | None = None  # with labels, that of the sequences that keep the law
    # The kinds of law that may stand beside it. Where events interleave, most would only memorise their orders.
    companions: tuple[str, ...] = tuple(KINDS)
    needs: tuple[str, ...] = ()  # the kinds without which it must not stand, since it leaves part of the data to them
    beside: tuple[Law, ...] = ()  # known laws that reject the invalid lines which it leaves. It is judged with them
    cut_short: float = 0  # the share of the lines that seem to stop early. So many more than usual may break it
    bits_in_cells: float = 0  # that it saves in the law's `columns`, which the symbols alone do not show


def finder(kind: str) -> Callable[[Job, Finding | None], Finding | None]:
    return resolve_name(f"ritornel.rules.{kind}.find:find")


def conventionally_valid(labels: Sequence[str], column: str | None) -> str | None:
    """Which of two labels a person would call valid, if their spelling says so. It decides where either would do."""
    first, second = labels
    yes_is_bad = any(word in (column or "").lower() for word in _BAD_COLUMNS)
    for label, other in (first, second), (second, first):
        if label.lower() in _GOOD:
            return label
        if label.lower() in _YES:
            return other if yes_is_bad else label
    return None
