import numpy as np
import pytest

from ritornel.core.brackets import bracket_pairs


def pairs_in(texts, **options):
    ids = np.array([ord(letter) for letter in "".join(texts)])
    offsets = np.cumsum([0, *map(len, texts)])
    pairs = bracket_pairs(ids, offsets, sorted(set(ids.tolist())), **options)
    return sorted(chr(opening) + chr(closing) for opening, closing in pairs)


@pytest.mark.parametrize(
    ("texts", "pairs"),
    [
        (["", "(a(b))", "", "()"], ["()"]),
        (["<[[a]]<>>", "b"], ["<>", "[]"]),
        (["(())", ")("], []),  # closed before it is opened
        (["(()", "())"], []),  # balanced only over both
        (["()()", "a()"], []),  # never nested
    ],
)
def test_brackets_balance_in_every_sequence_and_nest_in_some(texts, pairs):
    assert pairs_in(texts) == pairs


def test_a_pair_that_never_nests_is_found_on_request():
    assert pairs_in(["()()", "a()"], least_depth=1) == ["()"]
