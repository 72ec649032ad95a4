"""The repeat head: earlier positions vote for the symbols that they held, by identity relations alone.

A position looks back on a window of `reach` ids, which ends with its own input. The id at lag l gets the vote

    v_l = exp(a[span of l] + b[m_l] + c[kind of the id])

where m_l is how many symbols before it equal the latest ones, and a and b are linear in the core's output.
Then  P(w) = (P_softmax(w) + the votes for w) / (1 + all votes).  With c = g log P_softmax(kind) + a bias, g = 0 is
a gated pointer, and g = 1 adds log(1 + votes) to the logits; g is learned. The end symbol gets no votes.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from ritornel.nn.backend import Backend, arrays, use_fused
from ritornel.nn.heads.softmax import SoftmaxOutput
from ritornel.nn.kernels import repeat
from ritornel.nn.kernels.repeat import LIMIT, UNLIKELY


class Matches(NamedTuple):
    lengths: Tensor  # [batch, time, reach] uint8, oldest first: m above
    best: Tensor  # [batch, time], the longest of them
    distance: Tensor  # [batch, time], how far back the input last occurred, or 0


def _windows(history: Tensor, steps: int, reach: int, back: int = 0) -> Tensor:
    """[batch, time, reach]: the ids that end `back` places before each input."""
    stop = history.shape[1] - back
    return history[:, stop - steps - reach + 1 : stop].unfold(1, reach, 1)


def reference_matches(history: Tensor, steps: int, reach: int, longest: int) -> Matches:
    lengths = torch.zeros(len(history), steps, reach, dtype=torch.uint8, device=history.device)
    unbroken = torch.ones_like(lengths, dtype=torch.bool)
    for back in range(longest):
        latest = _windows(history, steps, 1, back)
        unbroken = unbroken & (_windows(history, steps, reach, back + 1) == latest) & (latest >= 0)
        lengths = lengths + unbroken
    best = lengths.amax(-1).long()
    return Matches(lengths, best, ((lengths > 0).flip(-1).byte().argmax(-1) + 1) * (best > 0))


@dataclass(frozen=True)
class Votes:
    head: "RepeatHead"
    history: Tensor  # flat
    kinds: Tensor  # beside `history`
    ends: Tensor  # [...], the place in `history` of each position's input
    lengths: Tensor
    oldest: Tensor  # [...]; novel ids below it are forgotten, and get no votes
    by_lag: Tensor  # a, b and c above, each [..., entries]
    by_length: Tensor
    by_kind: Tensor

    def each(self) -> tuple[Tensor, Tensor]:
        """The ids in each window and their votes, [..., reach], oldest first. This is the reference."""
        reach = self.lengths.shape[-1]
        ids, kinds = (values.unfold(0, reach, 1)[self.ends - reach + 1] for values in (self.history, self.kinds))
        exponent = (
            self.by_lag[..., self.head.span_of_lag[1:].flip(0)]
            + self.by_length.gather(-1, self.lengths.long())
            + self.by_kind.gather(-1, kinds)
        )
        counted = (ids >= self.oldest[..., None]) | ((ids > 0) & (ids < self.head.known))
        return ids, exponent.exp() * counted

    def mix(self, log_probs: Tensor, candidates: Tensor) -> Tensor:
        """log P(w) from log P_softmax(w), for one candidate id [...] at each position."""
        if use_fused(self.head.backend, log_probs):
            hit, total = _Fused.apply(self.by_lag, self.by_length, self.by_kind, candidates, self)
        else:
            ids, votes = self.each()
            hit, total = (votes * (ids == candidates[..., None])).sum(-1), votes.sum(-1)
        return add_votes(log_probs, hit) - total.log1p()


def add_votes(log_probs: Tensor, votes: Tensor) -> Tensor:
    """log(exp(log_probs) + votes), with finite gradients where there are no votes."""
    voted = votes > 1e-30
    return torch.where(voted, torch.logaddexp(log_probs, torch.where(voted, votes, 1.0).log()), log_probs)


class RepeatHead(nn.Module):
    """Earlier positions vote for the ids that they held: P(w) = (P_softmax(w) + the votes for w) / (1 + all votes).

    Args:
        input_size: The width of the features.
        known: The first novel id. Id 0 is the end, which gets no votes.
        kinds: The `class_count` of the softmax.
        reach: How many positions it looks back.
        longest: The longest match, in symbols, that it tells apart.
        backend: As for `Elman`.
    """

    def __init__(
        self, input_size: int, known: int, kinds: int, *, reach: int = 256, longest: int = 8, backend: Backend = "auto"
    ) -> None:
        super().__init__()
        if reach < 1 or not 1 <= longest < 255:
            raise ValueError("the reach must be 1 or more, and the longest match from 1 to 254")
        self.known, self.reach, self.longest, self.backend = known, reach, longest, backend
        self.history_length = reach + longest
        self.spans, span_of_lag = repeat.lag_spans(reach)
        self.span_of_lag = nn.Buffer(torch.tensor(span_of_lag), persistent=False)
        self.scores = nn.Linear(input_size, len(self.spans) + longest + 1)
        self.kind_scale = nn.Parameter(torch.tensor(repeat.FIRST_KIND_SCALE))
        self.kind_bias = nn.Parameter(torch.zeros(kinds))
        with torch.no_grad():
            self.scores.weight *= repeat.FIRST_GAIN
            self.scores.bias.copy_(torch.from_numpy(repeat.first_scores(reach, longest)))

    def matches(self, history: Tensor) -> Matches:
        """How many symbols before each earlier position equal the latest ones.

        `history` is [batch, history_length + time]: the earlier ids, -1 before the start, and then the inputs.
        """
        rows, steps = len(history), history.shape[1] - self.history_length
        if steps < 1:
            raise ValueError(f"the history needs {self.history_length} earlier ids and at least one input")
        if not use_fused(self.backend, self.kind_bias):
            return reference_matches(history, steps, self.reach, self.longest)
        lengths = torch.zeros(rows, steps, self.reach, dtype=torch.uint8)
        best, distance = torch.zeros(2, rows, steps, dtype=torch.int64)
        repeat.match(*arrays(history.int()), self.longest, *arrays(lengths, best, distance))
        return Matches(lengths, best, distance)

    def forward(
        self, features: Tensor, history: Tensor, matches: Matches, base: SoftmaxOutput, oldest: Tensor | None = None
    ) -> Votes:
        """The votes. Their `mix(log_probs, ids)` turns the softmax's log P of `ids` [batch, time] into the head's.

        Args:
            features: [batch, time, input_size]
            history: As for `matches`.
            matches: What `matches` gave.
            base: A softmax head's output on the same features. Its last row stands for all novel ids.
            oldest: [batch, time]; novel ids below it are forgotten, and get no votes.
        """
        if not features.shape[:2] == base.class_log_probs.shape[:2] == matches.best.shape:
            raise ValueError("the features, the softmax and the history must cover the same [batch, time]")
        ends = torch.arange(history.numel(), device=history.device).view(history.shape)[:, self.history_length :]
        oldest = torch.full_like(ends, self.known) if oldest is None else oldest.expand_as(ends)
        return votes_at(self, features, base, history.flatten(), ends, matches.lengths, oldest)


def votes_at(
    head: RepeatHead,
    features: Tensor,
    base: SoftmaxOutput,
    history: Tensor,
    ends: Tensor,
    lengths: Tensor,
    oldest: Tensor,
) -> Votes:
    """The votes at any choice of positions. The last four arguments are as in `Votes`."""
    by_lag, by_length = head.scores(features).clamp(-LIMIT, LIMIT).split([len(head.spans), head.longest + 1], -1)
    by_kind = torch.addcmul(head.kind_bias, base.class_log_probs.clamp(min=UNLIKELY), head.kind_scale)
    kinds = base.head.classes.index_select(0, history.clamp(0, head.known))
    return Votes(head, history, kinds, ends, lengths, oldest, by_lag, by_length, by_kind.clamp(-LIMIT, LIMIT))


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, by_lag: Tensor, by_length: Tensor, by_kind: Tensor, candidates: Tensor, votes: Votes
    ) -> tuple[Tensor, Tensor]:
        shape = votes.ends.shape
        history, kinds = arrays(votes.history.int(), votes.kinds.int())
        each = votes.ends, votes.oldest.int(), candidates.expand(shape).int(), votes.lengths
        ends, oldest, ctx.candidates, lengths, *weights = arrays(
            *(part.flatten(0, len(shape) - 1) for part in (*each, by_lag.exp(), by_length.exp(), by_kind.exp()))
        )
        window = history, kinds.view(np.uint32), ends, lengths, votes.head.spans, votes.head.known, oldest
        ctx.ballot, hit, total = repeat.Ballot(*window, *weights), by_lag.new_empty(shape), by_lag.new_empty(shape)
        repeat.forward(ctx.ballot, ctx.candidates, hit.numpy().ravel(), total.numpy().ravel())
        return hit, total

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_hit: Tensor, grad_total: Tensor) -> tuple[Tensor | None, ...]:
        grads = [grad_hit.new_zeros(weights.shape) for weights in ctx.ballot[-3:]]
        repeat.backward(ctx.ballot, ctx.candidates, *arrays(grad_hit.flatten(), grad_total.flatten(), *grads))
        return *(grad.view(*grad_hit.shape, -1) for grad in grads), None, None
