"""Predictors, which say how often each outcome happens: a folder for each kind."""
