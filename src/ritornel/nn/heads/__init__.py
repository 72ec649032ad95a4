"""Heads: from the outputs of a core to probabilities."""
