"""Hashed maximum-entropy ("direct") connections from the latest symbols to the logits (Mikolov et al. 2011).

    logit(class c) += sum over k of  table[hash(the last k inputs) + c]
    logit(row w)   += sum over k of  table[hash(the last k inputs, class of w) + place of w in its class]

for k = 1 to order - 1. Collisions are ignored. Departures from RNNLM: k = 0 is the softmax's own bias, a novel
symbol is hashed as the unknown row, and slots start on a block of 16 weights, so that gradients are sparse rows.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear

from ritornel.nn.backend import use_fused
from ritornel.nn.heads.softmax import ClassSoftmax, FullSoftmax, SoftmaxOutput

_BLOCK = 16
_PRIME = 2**31 - 1
# Most of these weights are visited a few times in all, so each step must count. Model files depend on this number.
_GAIN = 4.0


def _mixed(hashes: Tensor, values: Tensor) -> Tensor:
    """Model files depend on this function. No product leaves the range of int64."""
    folded = (hashes * 1_103_515_245 + (values + 2) * 48_271) % _PRIME
    return (folded ^ (folded >> 15)) * 742_938_285 % _PRIME


class DirectConnections(nn.Module):
    """`size` weights, shared by the n-grams of every order."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.zeros(-(-size // _BLOCK), _BLOCK))

    def forward(self, head: FullSoftmax | ClassSoftmax, features: Tensor, windows: Tensor) -> "DirectOutput":
        """`windows` [..., order - 1] hold the ids up to each position's input, and -1 before the start."""
        rows = windows.clamp(max=len(head.classes) - 1)
        hashes = [torch.zeros_like(rows[..., 0])]
        for earlier in reversed(rows.unbind(-1)):
            hashes.append(_mixed(hashes[-1], earlier))
        contexts = torch.stack(hashes[1:], dim=-1)
        blocks = torch.arange(-(-head.class_count // _BLOCK), device=rows.device)
        offsets = self.read(contexts[..., None, :] + blocks[:, None]).flatten(-2)[..., : head.class_count]
        logits = head(features).class_log_probs + offsets
        return DirectOutput(head, features, logits.log_softmax(-1), self, contexts)

    def read(self, slots: Tensor) -> Tensor:
        """The sum over the last axis of the blocks at `slots` [..., orders], as [..., 16]."""
        return _GAIN * embedding(slots % len(self.table), self.table, sparse=True).sum(-2)

    def within(self, contexts: Tensor, classes: Tensor, sizes: Tensor) -> Tensor:
        """The offsets of the members of `classes` [n] after `contexts` [n, orders], joined: [sum of `sizes`]."""
        counts = -(-sizes // _BLOCK)
        owner = torch.repeat_interleave(counts)
        block = torch.arange(len(owner), device=owner.device) - (counts.cumsum(0) - counts)[owner]
        values = self.read(_mixed(contexts, classes[:, None])[owner] + block[:, None])
        used = torch.arange(_BLOCK, device=owner.device) < (sizes[owner] - _BLOCK * block)[:, None]
        return values.flatten().index_select(0, used.flatten().nonzero()[:, 0])


@dataclass(frozen=True)
class DirectOutput(SoftmaxOutput):
    direct: DirectConnections
    contexts: Tensor  # [..., orders], hashes

    def log_prob(self, rows: Tensor) -> Tensor:
        head = self.head
        if isinstance(head, FullSoftmax):
            return super().log_prob(rows)
        if not use_fused(head.backend, self.features):
            return self.log_probs().gather(-1, rows[..., None])[..., 0]
        classes, order = head.classes[rows].flatten().sort(stable=True)
        sizes = torch.from_numpy(head.sizes)[classes]
        offsets = self.direct.within(self.contexts.flatten(0, -2)[order], classes, sizes * (sizes > 1))
        within = head.within_class(self.features.flatten(0, -2), rows.flatten(), offsets).view(rows.shape)
        return self.class_log_probs.gather(-1, head.classes[rows][..., None])[..., 0] + within

    def log_probs(self) -> Tensor:
        """[..., rows]. This is also the reference for `log_prob`."""
        head = self.head
        if isinstance(head, FullSoftmax):
            return self.class_log_probs
        members = torch.as_tensor(head.members, device=self.features.device)
        parts = []
        for number, rows in enumerate(members.split(head.sizes.tolist())):
            blocks = torch.arange(-(-len(rows) // _BLOCK), device=rows.device)
            slots = _mixed(self.contexts, rows.new_tensor(number))[..., None, :] + blocks[:, None]
            offsets = self.direct.read(slots).flatten(-2)[..., : len(rows)]
            logits = linear(self.features, head.weight[head.slots[rows]], head.bias[head.slots[rows]]) + offsets
            parts.append(logits.log_softmax(-1) + self.class_log_probs[..., number, None])
        return torch.cat(parts, dim=-1)[..., members.argsort()]
