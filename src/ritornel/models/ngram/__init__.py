"""Back-off n-grams: modified Kneser-Ney estimates, and ARPA files."""

from ritornel.core.family import Family

FAMILY = Family(
    __name__,
    {"ngram": f"{__name__}.predictor:NgramPredictor"},
    models=("ngram",),
    entrants=[{"model": "ngram"}],
    importer="importer",
)
