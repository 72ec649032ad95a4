"""The one network, assembled from inputs, a core, a memory, sources of votes and a head."""

import inspect

from ritornel.core.family import Family
from ritornel.memories import MEMORIES
from ritornel.registry import look_up

# The names are stored in model files.
CORES: dict[str, object] = {
    "auto": "ritornel.nn:LSTM",
    "ffnn": "ritornel.nn:FeedForward",
    "elman": "ritornel.nn:Elman",
    "scrn": "ritornel.nn:SCRN",
    "gru": "ritornel.nn:GRU",
    "lstm": "ritornel.nn:LSTM",
    "stack-rnn": "ritornel.nn:StackRNN",
}
# The settings among their arguments. Asking the classes would import PyTorch, which the usual networks do without.
_SETTINGS = {
    "auto": "dropout weight_dropout",
    "ffnn": "dropout activation window",
    "elman": "dropout activation backend diagonal",
    "scrn": "dropout activation backend alpha context_to_hidden delay_context learn_alpha",
    "gru": "dropout backend",
    "lstm": "dropout weight_dropout",
    "stack-rnn": "dropout backend capacity stacks",
}


def core_arguments(core: str) -> set[str]:
    return set(inspect.signature(look_up(CORES, core, "--model")).parameters)


def core_settings(core: str) -> set[str]:
    return set(_SETTINGS[core].split()) if core in _SETTINGS else core_arguments(core)


FAMILY = Family(
    __name__,
    dict.fromkeys(["neural", "rbp", "classifier", "memory"], f"{__name__}.predictor:NetworkPredictor"),
    models=CORES,
    relations=("rbp1n", "rbp1p", "rbp2", "rbp3", "erbp-l1", "erbp-l2", "repeat"),
    memories=MEMORIES,
    labels=True,
    devices=True,
    entrants=[
        {"relations": "repeat"},
        *({"memory": name} for name in MEMORIES),
        *({"model": name, "relations": "repeat"} for name in ("scrn", "gru")),
        {"model": "gru", "relations": "rbp2"},
    ],
)
