"""Nested text: tokens, brackets, names that must match, and an automaton inside each bracket.

`learning.py` makes a `Syntax` from strings, `recogniser.py` runs it over characters, and `law.py` makes it a law.
"""
