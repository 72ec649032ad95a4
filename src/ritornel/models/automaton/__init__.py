"""Probabilistic automata."""
