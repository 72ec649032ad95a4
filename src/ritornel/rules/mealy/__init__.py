"""Mealy machines, which give an output for each input, found from pairs of lists of equal length."""
