import itertools

import numba
import numpy as np

from ritornel.jit.product import multiply
from ritornel.jit.tiles import LANES


@numba.njit
def multiply_inside(a, b, c, add):
    multiply(a.T, b, c[1:-1, 1:-1], add)


def test_it_is_the_matrix_product_and_writes_nowhere_else():
    rng = np.random.default_rng(0)
    widths = [1, *(vectors * LANES + extra for vectors in range(1, 8) for extra in (-1, 0, 1))]
    for rows, depth, columns, add in itertools.product((1, 8, 11), (0, 1, 7), widths, (False, True)):
        a, b, c = (
            rng.random(shape, np.float32) for shape in ((depth, rows), (depth, columns), (rows + 2, columns + 2))
        )
        expected = c.copy()
        expected[1:-1, 1:-1] = a.T @ b + add * c[1:-1, 1:-1]
        multiply_inside(a, b, c, add)
        np.testing.assert_allclose(c, expected, rtol=1e-5)
