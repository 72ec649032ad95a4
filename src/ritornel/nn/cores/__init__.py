"""Cores: `core(inputs, state) -> (outputs, state)` on vectors. They never see ids."""

from ritornel.nn.cores.elman import Elman
from ritornel.nn.cores.feed_forward import FeedForward
from ritornel.nn.cores.gru import GRU
from ritornel.nn.cores.lstm import LSTM
from ritornel.nn.cores.scrn import SCRN
from ritornel.nn.cores.stack_rnn import StackRNN

__all__ = ["GRU", "LSTM", "SCRN", "Elman", "FeedForward", "StackRNN"]
