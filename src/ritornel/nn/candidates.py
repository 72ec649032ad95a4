"""A network that scores each candidate for the next symbol from what is known of that candidate."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, relu


class CandidateScorer(nn.Module):
    """logit = last . relu(second' relu(first' x + sum_k table[code_k]) + bias) + direct . x

    Every candidate meets the same weights, so what is learnt about one pitch holds for all.
    `kernels.candidates` has its fused gradients, and takes the parameters in this order.
    """

    def __init__(self, features: int, codes: int, hidden: int) -> None:
        super().__init__()
        narrow = max(1, hidden // 3)
        self.first = nn.Parameter(torch.randn(features, hidden) / features**0.5)
        self.table = nn.Parameter(torch.randn(codes, hidden) / 10)
        self.second = nn.Parameter(torch.randn(hidden, narrow) / hidden**0.5)
        self.bias = nn.Parameter(torch.zeros(1, narrow))
        self.last = nn.Parameter(torch.randn(1, narrow) / (2 * narrow**0.5))
        self.direct = nn.Parameter(torch.zeros(1, features))

    def forward(self, features: Tensor, codes: Tensor, keep: Tensor | None = None) -> Tensor:
        """features [notes, choices, F] and codes [notes, choices, K] to logits [notes, choices].

        `keep` [notes, hidden] is a dropout mask. A note's candidates share it, or it would shuffle them.
        """
        coded = embedding_bag(codes.flatten(0, 1), self.table, mode="sum").view(*codes.shape[:2], -1)
        lower = relu(features @ self.first + coded)
        if keep is not None:
            lower = lower * keep[:, None]
        return relu(lower @ self.second + self.bias) @ self.last[0] + features @ self.direct[0]
