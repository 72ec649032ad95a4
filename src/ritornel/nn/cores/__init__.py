"""Cores: `core(inputs, state) -> (outputs, state)` on vectors. They never see ids."""

import inspect
from typing import Any

from ritornel.nn.cores.elman import Elman
from ritornel.nn.cores.feed_forward import FeedForward
from ritornel.nn.cores.gru import GRU
from ritornel.nn.cores.lstm import LSTM
from ritornel.nn.cores.scrn import SCRN
from ritornel.nn.cores.stack_rnn import StackRNN

CORES: dict[str, Any] = {
    "ffnn": FeedForward,
    "elman": Elman,
    "scrn": SCRN,
    "gru": GRU,
    "lstm": LSTM,
    "stack-rnn": StackRNN,
}


def core_options(name: str) -> set[str]:
    """The arguments that a core takes."""
    return set(inspect.signature(CORES[name]).parameters)


def build_core(name: str, input_size: int, hidden_size: int, **options: Any) -> Any:
    """The named core, given those of `options` that apply to it."""
    applicable = {key: options[key] for key in options.keys() & core_options(name)}
    return CORES[name](input_size, hidden_size, **applicable)
