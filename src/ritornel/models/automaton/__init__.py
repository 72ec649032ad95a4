"""Automata as predictors: probabilistic ones, and deterministic ones of the next symbol or of a label."""

from ritornel.core.family import Family

FAMILY = Family(__name__, {"automaton": f"{__name__}.predictor:Automaton"})
