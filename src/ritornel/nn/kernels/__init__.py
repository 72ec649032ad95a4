"""The Numba loops of the cores and heads. They work on arrays, so scoring can use them without PyTorch."""
