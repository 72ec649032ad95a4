import itertools

import numba
import numpy as np
import pytest

from ritornel.jit.product import LANES, multiply, multiply_packed, packed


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


@pytest.mark.parametrize("columns", [1, 3 * LANES, 3 * LANES + 1, 100])
def test_a_packed_matrix_gives_the_same_product(columns):
    a, b, c = (np.random.default_rng(0).random(shape, np.float32) for shape in [(9, 5), (5, columns), (9, columns)])
    expected = c + a @ b
    multiply_packed(a, packed(b), c, True)
    assert c == pytest.approx(expected, rel=1e-5)
