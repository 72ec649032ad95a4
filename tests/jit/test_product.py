import itertools

import numba
import numpy as np
import pytest

from ritornel.jit.product import LANES, ROUNDS, multiply, multiply_packed, packed, product, transposed_product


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


def whole_numbers(*shape):
    """They are so small that rounding them to bfloat16 changes nothing."""
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(np.float32)


@pytest.mark.parametrize("columns", [1, 3 * LANES, 3 * LANES + 1, 100])
@pytest.mark.parametrize("depth", [1, 5, 40])
def test_a_packed_matrix_gives_the_same_product(depth, columns):
    a, b, c = whole_numbers(201, depth + 2), whole_numbers(depth, columns), whole_numbers(201, columns + 3)
    expected = c.copy()
    expected[:, :columns] += a[:, :depth] @ b
    multiply_packed(a, packed(b), c, True)
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize(("count", "rows", "columns"), [(0, 3, 20), (1, 1, 1), (7, 50, 3), (401, 100, 3 * LANES + 1)])
def test_the_large_products_are_numpys(count, rows, columns):
    a, b, square = whole_numbers(count, rows + 1), whole_numbers(count, columns), whole_numbers(columns, columns)
    np.testing.assert_array_equal(transposed_product(a, b), a.T @ b)
    np.testing.assert_array_equal(transposed_product(a, b, rows), a[:, :rows].T @ b)
    np.testing.assert_array_equal(product(b, square.T), b @ square.T)


def test_rounding_is_to_the_nearest_and_keeps_what_is_not_finite():
    values = np.random.default_rng(0).uniform(1, 2, (5000, 1)).astype(np.float32)
    errors = product(values, np.ones((1, LANES), np.float32)) - values
    assert abs(errors).max() <= (2**-8 if ROUNDS else 0)
    assert abs(errors.mean()) < 1e-4
    values[:2, 0] = np.nan, np.inf
    assert not np.isfinite(product(values, np.ones((1, LANES), np.float32))[:2]).any()
