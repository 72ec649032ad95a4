"""The melody model's kernels against their definitions."""

import numpy as np
import pytest
import torch

from ritornel.core.contexts import EVIDENCE, EVIDENCE_ORDERS, corpus_evidence, count_contexts
from ritornel.models.melody import echoes as head
from ritornel.models.melody import scorer
from ritornel.models.melody.scorer_kernels import candidate_gradients, candidate_layers


@pytest.mark.parametrize(("notes", "choices"), [(1, 1), (5, 7)])
def test_logits_and_gradients_are_the_references(notes, choices):
    torch.manual_seed(0)
    parameters = [(0.4 * torch.randn(shape)).requires_grad_() for shape in scorer.shapes(9, 6, 13).values()]
    features, codes = torch.randn(notes, choices, 9), torch.randint(6, (notes, choices, 3), dtype=torch.int32)
    targets, keep = torch.randint(choices, (notes,)), (torch.rand(notes, 13) > 0.3) / 0.7
    logits = scorer.reference(features, codes, keep, parameters)
    loss = torch.nn.functional.cross_entropy(logits, targets)
    loss.backward()
    weights = tuple(parameter.detach().numpy() for parameter in parameters)
    found = candidate_layers(features.numpy(), codes.numpy(), keep.numpy(), weights)[2]
    np.testing.assert_allclose(found, logits.detach().flatten(), atol=1e-5)
    gradients = tuple(np.full_like(weight, np.nan) for weight in weights)
    inputs = (tensor.numpy() for tensor in (features, codes, targets, keep))
    assert candidate_gradients(*inputs, weights, gradients) == pytest.approx(loss.item(), abs=1e-5)
    for gradient, parameter in zip(gradients, parameters, strict=True):
        np.testing.assert_allclose(gradient, parameter.grad, atol=1e-5)


def echo_reference(context, voted, reach, alphabet):
    """The columns for the place after `context`."""
    aligned = np.zeros(0)
    for place in range(1, len(context) + 1):
        lags = np.arange(1, min(place, reach) + 1)
        same = np.array([[context[t] == context[t - lag] and t >= lag for t in range(place)[::-1]] for lag in lags])
        heard = np.pad(aligned, (0, len(lags) - len(aligned))) * np.where(same[:, 0], 1, head.MISMATCH)
        moved = np.convolve(heard, [head.SKIP, head.ADVANCE, head.INSERT])[1:-1] / (heard.sum() + 1e-30)
        aligned = moved + head.JUMP * ((1 - head.FROM_THE_START) / len(lags) + head.FROM_THE_START * (lags == place))
    runs, ballots = same.cumprod(1).sum(1), np.eye(alphabet)[voted[place - lags]]
    counts = [(runs >= run) @ ballots for run in head.RUNS]
    rates = [same @ ((1 - memory) * memory ** np.arange(place)) for memory in head.MEMORIES]
    soft = [np.exp(sharpness * rate) for sharpness, rate in zip(head.SHARPNESS, rates, strict=True)] + [aligned]
    return np.column_stack([
        *(np.log1p(count) / 2 for count in (*counts[:3], (runs[:, None] * ballots).max(0))),
        *(count / (count.sum() + 0.5) for count in counts[1:]),
        *(0.3 * np.log1p(100 * weights @ ballots / weights.sum()) for weights in soft),
        aligned @ ballots,
        head.FADING ** (lags - 1) @ ballots / 2,
        ((runs > 0) / np.sqrt(lags)) @ ballots,
    ])  # fmt: skip


@pytest.mark.parametrize("reach", [1, 7, 100])
def test_echoes_follow_their_definition(reach):
    rng = np.random.default_rng(0)
    context, voted = np.tile(rng.integers(3, size=6, dtype=np.int32), 4), rng.integers(4, size=24, dtype=np.int32)
    context[15] = 5
    out = np.zeros((25, 5, head.ECHOES), np.float32)
    head.echoes(context, voted, np.tile(np.arange(5, dtype=np.int32), (25, 1)), 5, reach, out)
    assert not out[0].any()
    for place in range(1, 25):
        np.testing.assert_allclose(out[place], echo_reference(context[:place], voted, reach, 5), atol=1e-4)


def test_corpus_evidence_is_distributions_and_match_lengths():
    known, text = ["0120121", "2201", "01200"], "20120122"
    cells = count_contexts([np.array(list(sequence), np.int32) for sequence in known])
    out = np.empty((len(text) + 1, 4, EVIDENCE), np.float32)
    corpus_evidence(cells, np.array(list(text), np.int32), np.tile(np.arange(4, dtype=np.int32), (len(out), 1)), 4, out)
    np.testing.assert_allclose(out[..., : len(EVIDENCE_ORDERS)].sum(1), 1, atol=1e-6)
    counts = np.array([6, 5, 5, 0])
    np.testing.assert_allclose(out[3, :, 0], ((counts - 0.8).clip(0) + (1 + 0.8 * 3) / 4) / 17, atol=1e-6)
    for place, symbol in np.ndindex(out.shape[:2]):
        grams = (text[start:place] + str(symbol) for start in range(place + 1))
        assert out[place, symbol, -2] == max((len(g) for g in grams if any(g in one for one in known)), default=0)
