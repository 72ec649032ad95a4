"""A small job runs the kernels as Python, and must get what they get when they are compiled."""

import pandas as pd
import pytest
from helpers import random_lines

import ritornel
from ritornel.jit import first_work
from ritornel.models.ngram import fit
from ritornel.models.ngram.ahead import mapped_ahead

WORDS = ["a", "b", "c", "d", "e"]


@pytest.mark.parametrize("options", [{}, {"order": 1}, {"order": 3, "prune": "0,1"}, {"min_count": 30}])
def test_python_and_the_kernels_agree(options, monkeypatch):
    probes = random_lines([*WORDS, "new"], count=10)

    def results(limit):
        monkeypatch.setattr(fit, "_FEW_NGRAMS", limit)
        monkeypatch.setattr(first_work, "_MICROSECONDS", limit)
        model = ritornel.train(random_lines(WORDS, count=60), model="ngram", **options)
        return model.score(probes, detail=True, distribution=True), model.evaluate(probes)

    interpreted_table, interpreted_totals = results(10**9)
    table, totals = results(0)
    pd.testing.assert_frame_equal(interpreted_table, table, atol=1e-5)
    assert interpreted_totals == pytest.approx(totals, abs=1e-5)


@pytest.mark.parametrize("threads", [1, 3])
def test_working_ahead_keeps_the_order_of_results_and_errors(threads):
    def items():
        yield from ["1", "2", "three"]
        raise OSError

    results = mapped_ahead(int, items(), threads)
    assert [next(results), next(results)] == [1, 2]
    with pytest.raises(ValueError, match="three"):
        next(results)
