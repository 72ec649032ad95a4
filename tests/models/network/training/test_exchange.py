import numpy as np
import pytest
from scipy import sparse, special

from ritornel.models.network.training import exchange


def class_pairs(bigrams, classes):
    members = np.eye(classes.max() + 1, dtype=np.int64)[classes]
    return members.T @ bigrams @ members


def reference_sweep(bigrams, classes):
    """Each symbol in turn goes to the class that gives the class bigrams the highest likelihood."""

    def likelihood(assigned):
        pairs = class_pairs(bigrams, assigned)
        return special.entr(pairs.sum(0)).sum() + special.entr(pairs.sum(1)).sum() - special.entr(pairs).sum()

    for symbol in range(len(classes)):
        if (classes == classes[symbol]).sum() > 1:
            moves = [np.where(np.arange(len(classes)) == symbol, to, classes) for to in range(classes.max() + 1)]
            classes = max(moves, key=likelihood)
    return classes


@pytest.mark.parametrize("seed", range(3))
def test_a_sweep_makes_the_moves_of_its_definition(seed):
    rng = np.random.default_rng(seed)
    bigrams = rng.integers(30, size=(12, 12)) * (rng.random((12, 12)) < 0.5)
    classes = np.arange(12) % 3
    expected = reference_sweep(bigrams, classes)
    assert (expected != classes).any()
    matrices = sparse.csr_array(bigrams), sparse.csr_array(bigrams.T)
    neighbours = tuple(part.astype(np.int64) for own in matrices for part in (own.indptr, own.indices, own.data))
    exchange.sweep(classes, np.arange(12), 0, 12, neighbours, class_pairs(bigrams, classes), np.zeros(1))
    np.testing.assert_array_equal(classes, expected)
