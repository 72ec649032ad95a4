"""What every Numba kernel is built with. The kernels themselves sit beside their owners."""
