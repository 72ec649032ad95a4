"""Numba loops on plain arrays. Each speeds up one reference and owns no parameters."""
