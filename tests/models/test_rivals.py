import numpy as np
import pytest
import torch

from ritornel.data.batches import make_batch, renumber
from ritornel.data.vocabulary import Vocabulary
from ritornel.models import neural
from ritornel.core.prediction import Prediction


@pytest.mark.parametrize("relations", ["none", "repeat"])
@pytest.mark.parametrize("closed", [False, True])
def test_credit_is_that_of_the_whole_distribution(relations, closed, monkeypatch):
    monkeypatch.setattr(neural, "_FEW_CELLS", 0)
    torch.manual_seed(0)
    vocabulary = Vocabulary(list("abcdefg"), closed=closed, remembered=3)
    shape = neural.Network(hidden=8, reach=6)
    predictor = neural.NeuralPredictor(vocabulary, "gru", relations, shape, [0, 2, 3, 2, 4, 3, 2, 3, 1]).eval()
    for parameter in predictor.parameters():
        parameter.data += torch.randn_like(parameter)
    twins = predictor.softmax.slots[[1, 3]]
    predictor.softmax.weight.data[twins], predictor.softmax.bias.data[twins] = 0, 3
    predictor.softmax.class_layer.bias.data[1:3] = 2
    rng = np.random.default_rng(0)
    rows = [renumber(rng.integers(1, 8 if closed else 13, 40), vocabulary) for _ in range(30)]
    with torch.no_grad():
        ((batch, prediction),) = predictor.run(make_batch(rows, vocabulary))
        targets = torch.from_numpy(batch.targets)
        expected = Prediction.credit(prediction, targets, 1e-6)
        assert {0, 0.5, 1} <= set(expected.flatten().tolist())
        torch.testing.assert_close(prediction.credit(targets, 1e-6), expected)
