import numpy as np
import pytest
from helpers import random_network

import ritornel
from ritornel.data.reading import Reading
from ritornel.data.vocabulary import Vocabulary
from ritornel.models.network.cursor import StepCursor
from ritornel.models.network.design import Design

KNOWN = list("abcdefg")


@pytest.mark.parametrize(
    ("core", "relations", "shape", "classes"),
    [
        ("lstm", "repeat", {"reach": 40, "longest_match": 3}, [0, 2, 3, 2, 4, 3, 2, 2, 1]),
        ("gru", "repeat", {"reach": 1, "embedding": 6}, None),
        ("scrn", "repeat", {"context": 5, "learn_alpha": True}, None),
        ("scrn", "none", {"activation": "sigmoid"}, [0, 2, 2, 2, 2, 2, 2, 2, 1]),
        ("elman", "none", {"activation": "relu"}, None),
    ],
)
@pytest.mark.parametrize("continuous", [False, True])
def test_the_kernels_stream_what_the_network_scores(core, relations, shape, classes, continuous):
    design = Design(core=core, relations=relations, hidden=11, row_classes=classes, **shape)
    predictor = random_network(Vocabulary(KNOWN, remembered=2), design, spread=0.25)
    model = ritornel.Model(predictor, Reading(continuous=continuous))
    rng = np.random.default_rng(0)
    lines = [[*rng.choice([*KNOWN, *"xyz"], size).tolist(), *"abxabxab"] for size in (70, 0, 9)]
    stream, surprisals = model.stream(), []
    for line in lines:
        surprisals += map(stream.feed, line)
        assert isinstance(stream._cursor, StepCursor)
        best = stream.predict(top=9).query("symbol in @KNOWN").iloc[0]
        assert stream.copy().feed(best.symbol) == pytest.approx(best.surprisal, abs=1e-4)
        surprisals.append(stream.end())
    np.testing.assert_allclose(surprisals, model.score(lines)["surprisal"], atol=1e-4)
