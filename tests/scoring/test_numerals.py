import numpy as np

from ritornel.scoring.numerals import figure_rows


def test_floats_are_written_as_python_writes_them():
    rng = np.random.default_rng(0)
    powers = 10.0 ** np.arange(-6, 10)
    values = np.concatenate(
        [
            rng.normal(size=20_000) * 10.0 ** rng.integers(-7, 10, 20_000),
            rng.integers(10**7, 10**8, 2000) / 1e4 + 5e-5,  # all but ties
            rng.integers(0, 10**5, 2000) / 1000,
            *(powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf), powers * 0.999999996),
            [0.0, -0.0, 1234567.25, -1.2345678e-300, np.inf],
        ]
    )
    assert figure_rows([values], ",") == [f"{value:.8g}" for value in values.tolist()]


def test_whole_numbers_are_written_in_full():
    values = [0, 1, -1, 9999, 10_000, -10_001, 100_000_000, 2**63 - 1, -(2**63)]
    assert figure_rows([np.array(values)], ",") == list(map(str, values))
    assert figure_rows([np.array([2**64 - 1], np.uint64)], ",") == [str(2**64 - 1)]
    assert figure_rows([np.array([-(2**31)], np.int32)], ",") == [str(-(2**31))]


def test_columns_are_joined_and_gaps_are_empty():
    columns = [np.array([7, 0]), np.array([np.nan, 0.5], np.float32), np.array([np.nan, np.nan])]
    assert figure_rows(columns, "\t") == ["7\t\t", "0\t0.5\t"]
    assert figure_rows(columns[2:], "\t") == ["", ""]
