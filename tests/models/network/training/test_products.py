import itertools

import numpy as np
import pytest

from ritornel.jit.tiles import LANES
from ritornel.models.network.training.products import add_product, multiply_packed, packed, product, transposed_product

WIDTHS = [1, *(vectors * LANES + extra for vectors in range(1, 5) for extra in (-1, 0, 1)), 100]


def uneven(rows, columns):
    """Its rows and columns differ in size by several powers of ten."""
    rng = np.random.default_rng([rows, columns])
    sizes = 10 ** rng.uniform(-2, 2, (rows, 1)) * 10 ** rng.uniform(-2, 2, columns)
    return (sizes * rng.normal(size=(rows, columns))).astype(np.float32)


def assert_is_product(found, a, b, added=0):
    lengths = np.outer(np.linalg.norm(a, axis=1), np.linalg.norm(b, axis=0))
    assert (abs(found - added - a.astype(float) @ b) <= 1e-4 * lengths + 1e-6 * abs(added)).all()


@pytest.mark.parametrize("add", [False, True])
def test_a_packed_matrix_gives_the_product_and_spare_columns_stay(add):
    for rows, terms, columns in itertools.product((1, 7, 101), (1, 5, 40), WIDTHS):
        a, b, before = uneven(rows, terms + 2), uneven(terms, columns), uneven(rows, columns + 3)
        c = before.copy()
        multiply_packed(a, packed(b), c, add)
        assert_is_product(c[:, :columns], a[:, :terms], b, add * before[:, :columns])
        np.testing.assert_array_equal(c[:, columns:], before[:, columns:])


def test_the_products_outside_kernels_are_numpys():
    for terms, rows, columns in itertools.product((0, 1, 7, 601), (3, LANES + 1, 50), WIDTHS):
        a, b, before = uneven(terms, rows + 1), uneven(terms, columns), uneven(rows + 1, columns)
        assert_is_product(transposed_product(a, b), a.T, b)
        assert_is_product(transposed_product(a, b, rows), a[:, :rows].T, b)
        assert_is_product(product(a.T, b), a.T, b)
        add_product(a.T, b, c := before.copy())
        assert_is_product(c, a.T, b, before)


@pytest.mark.parametrize("terms", [1, 2, 5000])
def test_no_sum_overflows_where_all_terms_agree(terms):
    a = np.full((terms, LANES), -3, np.float32)
    np.testing.assert_allclose(product(a.T, a), 9 * terms, rtol=3e-3)
    np.testing.assert_allclose(transposed_product(a, -a), -9 * terms, rtol=3e-3)


def test_zeros_stay_zeros_and_what_is_not_finite_shows():
    a, b = uneven(LANES, LANES), uneven(LANES, LANES)
    a[0], a[1, 3], a[2, 3] = 0, np.nan, np.inf
    with np.errstate(invalid="ignore"):
        for found in product(a, b), transposed_product(a.T, b):
            assert not found[0].any()
            assert not np.isfinite(found[1:3]).any()
            assert np.isfinite(found[3:]).all()
