"""What `--model auto` makes of melodies: a small network that weighs the evidence for each candidate note."""

from ritornel.core.family import Family

FAMILY = Family(
    __name__,
    {"melody": f"{__name__}.predictor:MelodyPredictor"},
    models=("auto",),
    suits=lambda s: s.melodic,
    relations=("repeat",),
    factored=True,
)
