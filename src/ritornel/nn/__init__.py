"""Ordinary PyTorch layers. The cores are called like `torch.nn.LSTM`."""

from ritornel.nn.cores import GRU, LSTM, SCRN, Elman, FeedForward, StackRNN
from ritornel.nn.heads.repeat import RepeatHead
from ritornel.nn.heads.softmax import ClassSoftmax, FullSoftmax
from ritornel.nn.relations import ERBP, DRn, DRp

__all__ = [
    "ERBP",
    "GRU",
    "LSTM",
    "SCRN",
    "ClassSoftmax",
    "DRn",
    "DRp",
    "Elman",
    "FeedForward",
    "FullSoftmax",
    "RepeatHead",
    "StackRNN",
]
