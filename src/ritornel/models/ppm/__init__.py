"""Prediction by partial match, as IDyOM has it."""

from ritornel.core.family import Family

FAMILY = Family(__name__, {"ppm": f"{__name__}.predictor:PpmPredictor"}, models=("ppm",), entrants=[{"model": "ppm"}])
