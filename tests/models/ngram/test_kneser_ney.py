from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pytest

from ritornel.errors import InputError
from ritornel.models.ngram import table_kernels as kernels
from ritornel.models.ngram.kneser_ney import FIXED_DISCOUNTS, estimate, estimate_discounts


def zipf_sentences(count, symbols, seed=0):
    rng = np.random.default_rng(seed)
    return [[*np.minimum(rng.zipf(1.4, rng.integers(0, 9)), symbols - 1).tolist(), 0] for _ in range(count)]


def table_of(sentences, symbols, order, **options):
    offsets = np.cumsum([0, *map(len, sentences)])
    return estimate(np.concatenate(sentences).astype(np.int32), offsets, symbols, order, **options)


def probabilities_after(table, context):
    last = kernels.walk(table.plain(), np.array([[0, *context]], np.int32), table.start(1))[0][0, -1:]
    out, rows = np.empty((1, table.rows), np.float32), np.arange(table.rows, dtype=np.int32)
    kernels.distributions(table.plain(), last, rows, table.log_prob[: table.rows], out)
    singly = kernels.look_up(table.plain(), last, np.zeros(table.rows, np.int64), rows)
    np.testing.assert_allclose(singly, out[0], rtol=1e-5)
    return np.exp(out[0].astype(float))


def reference(sentences, symbols, order, prune):
    """The definition, on dictionaries, for a closed vocabulary."""
    padded = [("<s>", *sentence) for sentence in sentences]
    raw = Counter(s[i - k : i] for s in padded for i in range(2, len(s) + 1) for k in range(1, min(order, i) + 1))
    predecessors = Counter(gram[1:] for gram in raw)
    followers = defaultdict(dict)
    for gram, count in raw.items():
        followers[gram[:-1]][gram[-1]] = count if len(gram) == order or gram[0] == "<s>" else predecessors[gram]

    @cache
    def discounts(length):
        counts = [count for context, row in followers.items() if len(context) == length for count in row.values()]
        return (0, *(estimate_discounts(np.array(counts)) or FIXED_DISCOUNTS))

    def distribution(context):
        lower = distribution(context[1:]) if context else np.append(np.full(symbols, 1 / symbols), 0)
        own, row = np.zeros(symbols + 1), followers.get(context, {})
        for word, count in row.items():
            if raw[(*context, word)] > prune[len(context)]:
                own[word] = (count - discounts(len(context))[min(count, 3)]) / sum(row.values())
        return own + (1 - own.sum()) * lower

    return lambda context: distribution(("<s>", *context)[max(0, len(context) + 2 - order) :])


@pytest.mark.parametrize("prune", [(0,), (0, 0), (0, 0, 0, 0), (0, 0, 1, 2), (0, 1, 1), (0, 999), (0,) * 14])
def test_it_follows_the_definition(prune):
    sentences, order = zipf_sentences(300, 40), len(prune)
    table, expected = table_of(sentences, 40, order, prune=prune, closed=True), reference(sentences, 40, order, prune)
    table.check()
    for sentence in sentences[:10] + zipf_sentences(10, 40, seed=1):
        for length in range(len(sentence)):
            found = probabilities_after(table, sentence[:length])
            np.testing.assert_allclose(found, expected(sentence[:length]), rtol=1e-4, atol=1e-12)


def test_discounts_of_known_counts():
    # n = 8, 4, 2, 1 gives Y = 1/2
    assert estimate_discounts(np.repeat([0, 1, 2, 3, 4, 9], [5, 8, 4, 2, 1, 3])) == (0.5, 1.25, 2.0)


@pytest.mark.parametrize("sentences", [[[1, 0]], [[0]], [[1, 2, 3, 0]] * 50, [[1] * 30 + [0]]])
def test_degenerate_data_falls_back_and_says_so(sentences, caplog):
    table = table_of(sentences, 4, 5)
    assert "fixed discounts" in caplog.text
    for context in ([], [1], [3, 4, 1]):
        found = probabilities_after(table, context)
        assert found.sum() == pytest.approx(1, abs=1e-5) and found.min() > 1e-9


def test_without_an_end_it_has_no_probability():
    found = probabilities_after(table_of([[1, 2], [2, 2, 1]], 3, 3, has_end=False, closed=True), [2, 1])
    assert found[1:3].sum() == pytest.approx(1, abs=1e-6)


def test_the_unknown_row_is_near_the_rate_of_new_words():
    sentences = zipf_sentences(3000, 10**9)
    ids = {word: index for index, word in enumerate(sorted({word for s in sentences[:2000] for word in s}))}
    table = table_of([[ids[word] for word in s] for s in sentences[:2000]], len(ids), 3)
    rows = np.array([[ids.get(word, len(ids)) for s in sentences[2000:] for word in s]], np.int32)
    contexts, unknown = kernels.walk(table.plain(), rows, table.start(1))[0][0], np.full_like(rows[0], len(ids))
    expected = np.exp(kernels.look_up(table.plain(), contexts, np.arange(len(contexts)), unknown)).mean()
    assert 0.5 < expected / np.mean(rows == len(ids)) < 2


@pytest.mark.parametrize("prune", [(1,), (0, 2, 1), (0, 0, 0, 0)])
def test_bad_thresholds_are_refused(prune):
    with pytest.raises(InputError, match="prune=0,0,1"):
        table_of([[1, 0]], 2, 3, prune=prune)


@pytest.mark.parametrize(
    ("name", "value"),
    [("first_child", 10**6), ("log_prob", np.inf), ("symbol", -1), ("first_child", 2), ("backoff", np.nan)],
)
def test_a_damaged_table_is_noticed(name, value):
    table = table_of(zipf_sentences(20, 9), 9, 3)
    getattr(table, name)[-1] = value
    with pytest.raises(ValueError, match="inconsistent"):
        table.check()
