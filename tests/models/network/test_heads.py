import numpy as np
import pytest
from helpers import random_network

from ritornel.core.batches import make_batch, renumber
from ritornel.core.prediction import Prediction
from ritornel.data.vocabulary import Vocabulary
from ritornel.memories.controller import Controller
from ritornel.models.network.design import Design
from ritornel.nn.kernels.class_softmax import Classes

CLASSES = [0, 2, 3, 2, 4, 3, 2, 3, 1]


@pytest.mark.parametrize("memory", [None, Controller("symbol-stack", 5, 2, transitions=1)], ids=["alone", "memory"])
@pytest.mark.parametrize("relations", ["none", "repeat"])
@pytest.mark.parametrize(("closed", "classes"), [(False, CLASSES), (True, CLASSES), (False, None)])
def test_credit_is_that_of_the_whole_distribution(relations, closed, classes, memory):
    vocabulary = Vocabulary(list("abcdefg"), closed=closed, remembered=3)
    design = Design(core="gru", relations=relations, hidden=8, reach=6, row_classes=classes, memory=memory)
    predictor = random_network(vocabulary, design, spread=1)
    weights, twins = predictor.arrays(), Classes.of(classes).slots[[1, 3]] if classes else [1, 3]
    weights["softmax.weight"][twins], weights["softmax.bias"][twins] = 0, 3
    if classes:
        weights["softmax.class_layer.bias"][1:3] = 3
    else:
        weights["softmax.bias"][[1, 3, 8]] = 5  # the twins, and the unknown row
    for name in weights.keys() & {"gates.bias", "repeat.scores.bias"}:  # so that votes do not always decide
        weights[name] -= 2
        weights[name.replace("bias", "weight")] /= 4
    if relations == "repeat":  # a vote too faint to outweigh rounding would break a tie in one of the two only
        weights["repeat.kind_scale"][...] = 0
    rng = np.random.default_rng(0)
    rows = [renumber(rng.integers(1, 8 if closed else 13, 40), vocabulary) for _ in range(60)]
    ((batch, prediction),) = predictor.run(make_batch(rows, vocabulary))
    found = prediction.credit(batch.targets)  # first, since it would use a distribution that had been computed
    expected = Prediction.credit(prediction, batch.targets)
    assert {0, 0.5, 1} <= set(expected.flat)
    assert closed or expected[batch.targets >= len(vocabulary)].any()
    np.testing.assert_allclose(found, expected)
