"""Mixtures of other models, and caches. `ritornel mix` fits them."""

from ritornel.core.family import Family

FAMILY = Family(__name__, {"mixture": f"{__name__}.predictor:Mixture"})
