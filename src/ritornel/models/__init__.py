"""Predictors, their predictions and the model file."""
