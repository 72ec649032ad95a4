import math

import numpy as np
import pytest
from scipy.spatial.distance import cosine

from ritornel.core.batches import make_batch, renumber
from ritornel.core.events import Events, Outcomes
from ritornel.data.vocabulary import Vocabulary
from ritornel.models.mixture.cache import Cache


def reference(cache, inputs, hidden, time, oldest, known):
    """The votes for each id after `inputs[time]`, from the definition."""
    votes = {}
    for place in range(max(1, time - cache.reach + 1), time + 1):
        vote, symbol, length = 2 ** ((place - time) / cache.half_life), inputs[place], cache.order - 1
        if place < length or inputs[place - length : place] != inputs[time + 1 - length : time + 1]:
            continue
        if cache.kind == "neural":
            vote *= math.exp(-cache.sharpness * cosine(hidden[place - 1], hidden[time]))
        if not known <= symbol < oldest:
            votes[symbol] = votes.get(symbol, 0) + vote
    return votes


@pytest.mark.parametrize("window", [1, 7, 100])
@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "unigram"},
        {"kind": "ngram", "order": 2},
        {"kind": "ngram", "order": 3},
        {"kind": "neural", "sharpness": 3},
    ],
)
def test_votes_follow_the_definition_however_the_text_is_cut(settings, window):
    cache, vocabulary = Cache(half_life=3, **settings), Vocabulary(["a", "b"], remembered=2)
    ids = np.random.default_rng(0).choice(7, 50, p=[0.1, 0.35, 0.35, 0.05, 0.05, 0.05, 0.05])
    batch = make_batch([renumber(ids, vocabulary)], vocabulary)
    hidden = np.random.default_rng(1).standard_normal((1, 50, 4), np.float32)
    state, start = cache.initial_state(1), 0
    for part in batch.windows(window):
        events, steps = Events.of(part), part.inputs.shape[1]
        outcomes = Outcomes(vocabulary, events.novel_count)
        votes, state = cache.votes(events, outcomes, hidden[:, start : start + steps], state)
        for step in range(steps):
            expected = reference(cache, batch.inputs[0].tolist(), hidden[0], start + step, outcomes.oldest[0, step], 3)
            wanted = [expected.get(symbol, 0) for symbol in outcomes.ids()[0, step].tolist()]
            assert votes.for_all()[0, step].tolist() == pytest.approx(wanted, rel=1e-4)
            one = votes.for_ids(part.targets[..., None])[0, step, 0]
            assert float(one) == pytest.approx(expected.get(part.targets[0, step], 0), rel=1e-4)
        start += steps
