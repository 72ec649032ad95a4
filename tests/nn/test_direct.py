import numpy as np
import pytest
import torch

import ritornel
from ritornel.nn.heads.direct import DirectConnections
from ritornel.nn.heads.softmax import ClassSoftmax


def test_the_fused_path_agrees_with_the_whole_distribution_on_every_gradient():
    torch.manual_seed(0)
    classes = torch.tensor([0] + [1] * 37 + [2] * 3 + [3] + [4] * 16)[torch.randperm(58)]
    head, direct = ClassSoftmax(5, classes), DirectConnections(999)
    torch.nn.init.normal_(direct.table, std=0.2)
    features, windows, rows = (
        torch.randn(3, 9, 5, requires_grad=True),
        torch.randint(-1, 70, (3, 11)).unfold(1, 3, 1),
        torch.randint(58, (3, 9)),
    )
    weights, leaves = torch.randn(3, 9), [features, direct.table, *head.parameters()]

    def results(log_prob):
        return [log_prob, *(grad.to_dense() for grad in torch.autograd.grad((log_prob * weights).sum(), leaves))]

    whole = direct(head, features, windows).log_probs()
    torch.testing.assert_close(whole.exp().sum(-1), torch.ones(3, 9))
    fused = results(direct(head, features, windows).log_prob(rows))
    torch.testing.assert_close(fused, results(whole.gather(-1, rows[..., None])[..., 0]), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("classes", [0, 4])
def test_they_learn_trigrams_that_a_tiny_network_cannot_hold(classes):
    rng = np.random.default_rng(0)
    following = rng.integers(0, 12, (12, 12))

    def line():
        symbols = rng.integers(0, 12, 2).tolist()
        for _ in range(6):
            symbols.append(following[symbols[-2], symbols[-1]])
        return symbols

    text, test = [line() for _ in range(600)], [line() for _ in range(50)]
    options = {
        "model": "ffnn",
        "hidden": 2,
        "epochs": 6,
        "rate": 0.03,
        "refit": False,
        "classes": classes,
        "threads": 1,
    }
    plain, direct = (ritornel.train(text, direct=size, **options).evaluate(test)["accuracy"] for size in (0, 0.1))
    assert plain < 0.4 and direct > 0.6
