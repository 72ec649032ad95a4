import pytest
import torch
from torch.nn.functional import one_hot

from ritornel.nn import ERBP, DRn, DRp
from ritornel.nn.relations import MIXTURE_FLOOR, late_fusion, repetitions


def test_known_values():
    assert DRp(3)(torch.tensor([[7, 9, 7], [7, 9, 9]])).tolist() == [[2, 0, 2], [2, 2, 0]]
    vectors = torch.tensor([[1.0, -2.0], [0.5, 1.0], [1.0, 0.0]])
    assert DRn(3)(vectors).tolist() == [0.5, 3, 0, 2, 0.5, 1]
    assert DRp(3)(vectors).tolist() == [3.5, 2, 1.5]


@pytest.mark.parametrize("context", [2, 3, 8])
def test_ids_give_what_their_one_hot_codes_give(context):
    ids = torch.randint(5, (4, 3, context), generator=torch.Generator().manual_seed(0))
    codes, layer = one_hot(ids, 5).float(), DRn(context, symbols=5)
    assert torch.equal(DRp(context)(ids), DRp(context)(codes))
    assert torch.equal(layer(ids).to_dense(), layer(codes))
    weight = torch.linspace(-1, 1, layer.pairs * 5 * 2).view(-1, 2)
    torch.testing.assert_close(layer.project(ids, weight), layer(codes) @ weight)


def test_ids_need_no_tensor_as_large_as_the_vocabulary():
    ids = torch.tensor([[10**12, 5, 10**12]])
    assert DRp(3)(ids).tolist() == [[2, 0, 2]]
    assert DRn(3, symbols=10**13)(ids).values().sum() == 4


def test_misuse_is_named():
    with pytest.raises(ValueError, match="at least 2"):
        DRp(1)
    with pytest.raises(ValueError, match="expected float vectors"):
        DRp(3)(torch.zeros(2, 4, dtype=torch.long))
    with pytest.raises(ValueError, match="needs `symbols`"):
        DRn(3)(torch.zeros(2, 3, dtype=torch.long))


@pytest.mark.parametrize(("norm", "penalty"), [("l1", 0.5), ("l2", 0.25)])
def test_erbp_starts_as_drp_and_pays_for_leaving_it(norm, penalty):
    layer, vectors = ERBP(4, 3, norm), torch.randn(5, 4, 3, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(layer(vectors), DRp(4)(vectors))
    assert layer.penalty() == 0
    layer.compare.data[0, 0] -= 0.5
    assert layer.penalty() == penalty


def test_late_fusion_centres_offsets_clips_and_renormalises():
    window = torch.tensor([2, 0])
    repeats = repetitions(window, torch.tensor(2))
    assert repeats.tolist() == [1, -1]
    mixed = late_fusion(torch.full((4,), 0.25), window, repeats + 3, torch.tensor([0.8, 0.5]))
    expected = torch.tensor([0, 0.2, 0.7, 0.2]) + MIXTURE_FLOOR / 4
    torch.testing.assert_close(mixed, expected / expected.sum())
