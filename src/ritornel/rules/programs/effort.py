"""The search is bounded by steps and not by time, so that it ends alike on every machine."""

import math
from dataclasses import dataclass

from ritornel import clock
from ritornel.errors import InputError


class NoProgramError(InputError):
    """Nothing that fits the examples was found with the effort allowed."""


class SpentError(Exception):
    """The search has done all the work that it may."""


@dataclass
class Meter:
    """Counts steps, of which one is about one primitive on one row. `deadline` is the user's limit on time."""

    most: float = math.inf
    deadline: float = math.inf
    spent: float = 0.0

    def spend(self, work: float) -> None:
        self.spent += work
        if self.spent > self.most or clock.now() > self.deadline:
            raise SpentError
