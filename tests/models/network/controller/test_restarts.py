import numpy as np
import pytest

from ritornel.models.network.controller.marks import Marks
from ritornel.models.network.controller.recipe import Recipe
from ritornel.models.network.controller.search import Attempt, Candidate, RestartSearch


class Scripted(RestartSearch):
    """Each attempt reads one symbol, and makes the next of `errors` in 1,000."""

    def __init__(self, errors):
        super().__init__(None, None, 0, True)
        self.errors, self.tried = iter(errors), ""

    def _attempt(self, candidate, start=None):
        marks = Marks(*np.array([[1000], [1000 - next(self.errors)], [1], [0]]))
        self.attempts.append(Attempt(candidate, "network", marks))
        self.symbols += 1
        self.tried += "+" if start else candidate.memory


def tried(errors, budget, mastery=0.1):
    search = Scripted(errors)
    search.run([Candidate(name, Recipe(mastery=mastery)) for name in "ab"], len(errors), budget)
    return search.tried


@pytest.mark.parametrize(
    ("errors", "order"),
    [
        ([500, 40, 20, 10, 0, 0], "ab+++"),
        ([40, 38, 36, 34, 0, 0], "a+bab"),  # small gains do not hold up the fresh starts
        ([40, 38, 500, 10, 0, 0], "a+ba+"),
    ],
)
def test_a_nearly_right_network_is_trained_further_while_it_makes_headway(errors, order):
    assert tried(errors, budget=100) == order


def test_a_nearly_right_network_earns_a_larger_budget():
    assert len(tried([500] * 40, budget=2)) == 2
    assert len(tried([40] * 40, budget=2)) == 20
    assert tried([40] * 40, budget=2, mastery=0) == "ab"
