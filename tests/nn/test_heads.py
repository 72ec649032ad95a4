import numpy as np
import pytest
import torch

from ritornel.jit.arithmetic import exp
from ritornel.nn import ClassSoftmax, FullSoftmax, RepeatHead

CLASSES = [0, 2, 3, 2, 2, 4, 3, 2, 3, 2, 2, 1]


def twins(make):
    torch.manual_seed(0)
    reference, fused = make("reference"), make("fused")
    with torch.no_grad():
        for parameter in reference.parameters():
            parameter.normal_()
    fused.load_state_dict(reference.state_dict())
    return reference, fused


def with_gradients(result, *inputs):
    weighted = (result * torch.arange(result.numel()).view_as(result).cos()).sum()
    return [result, *(grad.to_dense() for grad in torch.autograd.grad(weighted, inputs))]


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(("count", "scale"), [(1, 1), (37, 1), (37, 40)])
def test_class_softmax_kernel_matches_its_reference(count, scale, sparse):
    heads = twins(lambda backend: ClassSoftmax(7, CLASSES, sparse=sparse, backend=backend))
    features, rows = (scale * torch.randn(count, 7)).requires_grad_(), torch.randint(1, 12, (count,))
    expected, found = (with_gradients(head(features).log_prob(rows), features, *head.parameters()) for head in heads)
    torch.testing.assert_close(found, expected, atol=2e-5 * scale**2, rtol=1e-4)


@pytest.mark.parametrize("head", [FullSoftmax(7, 12, excluded=[0]), ClassSoftmax(7, CLASSES, excluded=[0])])
def test_a_softmax_sums_to_one_without_its_excluded_rows(head):
    torch.manual_seed(0)
    output, rows = head(torch.randn(3, 5, 7)), torch.randint(12, (3, 5))
    everything = output.log_probs()
    torch.testing.assert_close(everything.exp().sum(-1), torch.ones(3, 5))
    assert everything[..., 0].isneginf().all()
    torch.testing.assert_close(output.log_prob(rows), everything.gather(-1, rows[..., None])[..., 0])


def test_a_sparse_gradient_holds_only_the_classes_of_the_targets():
    head = ClassSoftmax(7, CLASSES, sparse=True)
    head(torch.ones(2, 7)).log_prob(torch.tensor([2, 6])).sum().backward()
    assert sorted(head.weight.grad.coalesce().indices()[0].tolist()) == sorted(head.slots[[2, 6, 8]].tolist())


@pytest.mark.parametrize(("steps", "reach", "earlier"), [(1, 5, 0), (13, 5, 0), (70, 57, 0), (9, 57, 60), (9, 1, 2)])
def test_repeat_kernels_match_their_references(steps, reach, earlier):
    heads = twins(lambda backend: RepeatHead(7, 11, 5, reach=reach, longest=3, backend=backend))
    history = torch.tensor([0, 1, 2, 11, 12, 13])[torch.randint(6, (3, reach + 3 + steps))]
    history[:, : -steps - earlier] = -1
    softmax, features = ClassSoftmax(7, CLASSES), torch.randn(3, steps, 7, requires_grad=True)
    candidates, oldest = torch.tensor([1, 2, 12, 13])[torch.randint(4, (3, steps))], torch.randint(11, 13, (3, steps))
    results = []
    for head in heads:
        matches, base = head.matches(history), softmax(features)
        mixed = head(features, history, matches, base, oldest).mix(base.log_prob(candidates.clamp(max=11)), candidates)
        results.append([*matches, *with_gradients(mixed, features, *head.parameters(), *softmax.parameters())])
    torch.testing.assert_close(results[1], results[0], atol=1e-4, rtol=1e-4)


def test_matches_of_a_worked_example():
    head = RepeatHead(1, 9, 1, reach=4, longest=3)
    matches = head.matches(torch.tensor([[-1] * 7 + [0, 5, 6, 5, 6]]))
    assert matches.distance.tolist() == [[0, 0, 0, 2, 2]]
    assert matches.best.tolist() == [[0, 0, 0, 1, 2]]
    assert matches.lengths[0, -1].tolist() == [0, 0, 2, 0]  # the window is 5 6 5 6; its second 5 followed "5 6"


def test_the_polynomial_exponential_is_accurate_and_keeps_nan():
    points = np.linspace(-80, 80, 999, dtype=np.float32)
    np.testing.assert_allclose([exp(point) for point in points], np.exp(points.astype(float)), rtol=1e-5)
    assert np.isnan(exp(np.float32("nan")))
