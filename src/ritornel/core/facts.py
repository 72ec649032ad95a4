"""What laws know at a place, such as what is open and what is owed, as features that travel beside the symbols.

A fact is a phrase, and hashing gives it one of a fixed number of flags. So it keeps its flag when `--init` changes the
rule, and a model stores no list of them. Where no flag is set, nothing is known: at the start, and after a break.
"""

import zlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ritornel.core.corpus import Corpus
from ritornel.core.rule import Places, Rule
from ritornel.data.vocabulary import END

FACTS = tuple(f"facts {number}" for number in range(6))  # the names of the features
_WIDTH = 24  # flags in a feature: a float32 holds a whole number of so many bits exactly
_FLAGS = _WIDTH * len(FACTS)
_MOST_CACHED = 10_000  # sets of facts


def has_facts(rule: Rule) -> bool:
    return any(law.tells_facts for law in rule.laws)


def packed(rule: Rule, trail: Sequence[Places | None], ids: np.ndarray) -> np.ndarray:
    """[symbols, features], from the places after each of the `ids`."""
    features = np.zeros((len(trail), len(FACTS)), np.int32)
    for index, law in enumerate(rule.laws):
        if law.tells_facts and trail:
            facts = (frozenset() if places is None else law.facts(places[index]) for places in trail)
            features |= np.array(list(map(_hashed, facts)), np.int32)
    features[ids == END] = 0
    return features.astype(np.float32)


@lru_cache(_MOST_CACHED)
def _hashed(facts: frozenset[str]) -> tuple[int, ...]:
    features = [0] * len(FACTS)
    for fact in facts:
        feature, flag = divmod(zlib.crc32(fact.encode(errors="surrogatepass")) % _FLAGS, _WIDTH)
        features[feature] |= 1 << flag
    return tuple(features)


def flags(features: Mapping[str, np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """[*shape, flags], each 0 or 1."""
    numbers = np.stack([features.get(name, np.zeros(shape)) for name in FACTS], axis=-1)
    bits = np.nan_to_num(numbers).astype(np.int32)[..., None] >> np.arange(_WIDTH, dtype=np.int32)
    return (bits & 1).reshape(*shape, _FLAGS)


def with_facts(corpus: Corpus, rule: Rule | None) -> Corpus:
    """The corpus, with what the rule knows after each symbol."""
    if rule is None or not has_facts(rule) or not len(corpus):
        return corpus
    known: dict[Hashable, np.ndarray] = {}
    parts = []
    for index in range(len(corpus)):
        key = rule.key(corpus, index)
        if key not in known:
            trail = [places for places, _ in rule.follow(rule.start(), rule.sequence(corpus, index))]
            known[key] = packed(rule, trail, corpus[index])
        parts.append(known[key])
    features = dict(zip(FACTS, np.concatenate(parts).T.copy(), strict=True))
    return replace(corpus, features=corpus.features | features)
