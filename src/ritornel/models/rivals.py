"""Whether a target is the likeliest outcome under a class softmax, without the whole distribution.

No outcome is likelier than its class plus the votes for that class. So one look at the likeliest class shows most
targets beaten, and for the rest only a few classes can hold a rival.
"""

import torch
from torch import Tensor
from torch.nn.functional import linear

from ritornel.models.prediction import Outcomes
from ritornel.nn.heads.repeat import Votes
from ritornel.nn.heads.softmax import ClassSoftmax, SoftmaxOutput

_ROUNDING = 1e-5  # the target's own figure comes by another route than its rivals'


def class_credit(
    outcomes: Outcomes,
    rows: SoftmaxOutput,
    new_logit: Tensor | float,
    votes: Votes | None,
    targets: Tensor,
    log_probs: Tensor,
    tie: float,
) -> Tensor:
    """`Prediction.credit` for `targets` [batch, time], which have these `log_probs`."""
    head, known = rows.head, len(outcomes.vocabulary)
    assert isinstance(head, ClassSoftmax)
    voted, weights = votes.each() if votes else (targets[..., None][..., :0], log_probs[..., None][..., :0])
    ids = torch.cat([targets[..., None], voted.clamp(min=0)], dim=-1)
    # The remembered novel symbols and <new> are taken for the members of the unknown row's class.
    classes, places = head.classes[ids.clamp(max=known)], torch.as_tensor(head.places, device=ids.device)
    places = torch.where(ids < known, places[ids.clamp(max=known)], outcomes.columns(ids) - known).clamp(min=0)
    novel = outcomes.ids(torch.arange(known, outcomes.width, device=ids.device))
    shares, novel_class = outcomes.log_share(novel, new_logit).flatten(0, 1).exp(), int(head.classes[known])
    features, of_class = rows.features.flatten(0, 1), rows.class_log_probs.flatten(0, 1).exp()
    classes, places, weights = (values.flatten(0, 1) for values in (classes, places, weights))
    level = log_probs.flatten().exp() * (1 + weights.sum(-1))
    low, high = level * (1 - tie - _ROUNDING), level * (1 + tie + _ROUNDING)
    beaten, ties = torch.zeros_like(level, dtype=torch.bool), torch.ones_like(level, dtype=torch.int64)

    def look_into(asked: Tensor) -> None:
        for number in asked.any(0).nonzero()[:, 0].tolist():
            at = (asked[:, number] & ~beaten).nonzero()[:, 0]
            members = slice(*head.member_starts[number : number + 2])
            within = linear(features[at], head.weight[members], head.bias[members]).softmax(-1)
            chances = (shares[at] if number == novel_class else within) * of_class[at, number, None]
            if chances.numel():
                # The target's own column is taken out of the running, and the votes are added to theirs.
                change = torch.cat([-2 * high[at, None], weights[at]], dim=-1) * (classes[at] == number)
                chances.scatter_add_(-1, places[at].clamp(max=chances.shape[1] - 1), change)
                beaten[at] = (chances > high[at, None]).any(-1)
                ties[at] += (chances >= low[at, None]).sum(-1)

    bounds = of_class.scatter_add(-1, classes[:, 1:], weights)
    likeliest = torch.zeros_like(bounds, dtype=torch.bool).scatter_(-1, bounds.argmax(-1, keepdim=True), True)
    look_into(likeliest)
    look_into((bounds >= low[:, None]) & ~likeliest & ~beaten[:, None])
    return (~beaten / ties.double()).view(targets.shape)
