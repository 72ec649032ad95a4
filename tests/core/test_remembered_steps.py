import pickle
from collections import Counter

import numpy as np
import pytest

from ritornel.core import remembered_steps
from ritornel.core.corpus import Corpus
from ritornel.core.law import spelled
from ritornel.core.remembered_steps import RememberedSteps, walk
from ritornel.data.vocabulary import END, Vocabulary


def depth_after(depth, symbol):
    """Brackets that nest, among any other symbols."""
    if symbol == END:
        return None if depth else 0
    depth += {"(": 1, ")": -1}.get(symbol, 0)
    return None if depth < 0 else depth


def reference(symbols):
    depth = 0
    for symbol in symbols:
        depth = None if depth is None else depth_after(depth, symbol)
        yield depth


@pytest.fixture
def lines():
    rng = np.random.default_rng(0)
    ids = [[*rng.integers(1, 5, rng.integers(9)), END] for _ in range(300)]  # 4 is a novel symbol
    offsets = np.cumsum([0, *map(len, ids)])
    return Corpus(Vocabulary(["(", ")", "x"]), np.concatenate(ids).astype(np.int32), offsets)


def each_spelled(lines):
    return [spelled(lines[index], lines.vocabulary) for index in range(len(lines))]


@pytest.mark.parametrize("most", [3, 1000])
def test_remembered_steps_are_the_steps(lines, most, monkeypatch):
    monkeypatch.setattr(remembered_steps, "_MOST_STEPS", most)
    steps = pickle.loads(pickle.dumps(RememberedSteps(depth_after)))
    for symbols in each_spelled(lines):
        expected = list(reference(symbols))
        assert steps.after_all(0, symbols) == expected[-1]
    assert sum(map(len, steps._nodes.values())) <= most + 1


def test_a_walk_is_the_steps(lines):
    expected = [list(reference(symbols)) for symbols in each_spelled(lines)]
    found = walk(0, depth_after, lines)
    assert [found.places[number] for number in found.numbers] == [place for line in expected for place in line]
    assert found.broken_lines(lines).tolist() == [line[-1] is None for line in expected]

    steps = Counter()
    for index, places in enumerate(expected):
        ids = lines[index].tolist()
        taken = zip([0, *places], [END, *ids], ids, strict=False)
        steps.update(step for step, after in zip(taken, places, strict=True) if after is not None)
    assert found.steps(lines) == steps


def test_a_walk_gives_way_to_few_lines_a_stream_and_many_places(lines, monkeypatch):
    assert walk(0, depth_after, lines.select(range(5))) is None
    assert walk(0, depth_after, Corpus(lines.vocabulary, lines.ids, lines.offsets[::2])) is None
    monkeypatch.setattr(remembered_steps, "_MOST_CELLS", 15)
    assert walk(0, depth_after, lines) is None
