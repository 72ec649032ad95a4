"""The one network, assembled from inputs, a core, a memory, sources of votes and a head."""

from ritornel.core.family import Family
from ritornel.memories import MEMORIES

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
