"""Small corpora, and models that train in a moment."""

import random

import numpy as np

import ritornel
from ritornel.api.parts import members
from ritornel.core.corpus import Tally
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.memories.network import MemoryNetwork
from ritornel.models.network.encoder import shapes
from ritornel.models.network.predictor import NetworkPredictor

SYLLABLES = [consonant + vowel for consonant in "bdgkl" for vowel in "aeiou"]
NEW_SYLLABLES = [consonant + vowel for consonant in "wfzx" for vowel in "aeiou"]
CYCLE = [list("abcdefgh"[start:] + "abcdefgh"[:start]) for start in range(8)] * 12


def pattern_lines(pattern, symbols, count, seed=0):
    rng, letters = random.Random(seed), sorted(set(pattern))
    choices = (dict(zip(letters, rng.sample(symbols, len(letters)), strict=True)) for _ in range(count))
    return [[choice[letter] for letter in pattern] for choice in choices]


def random_lines(symbols="abcdefgh", count=40, longest=9, seed=0):
    rng = random.Random(seed)
    return [rng.choices(symbols, k=rng.randint(1, longest)) for _ in range(count)]


def corpus_of(lines):
    tally = Tally(Sources(lines).read(Reading()), Reading(), end=True)
    return tally.corpus(tally.vocabulary())


def quick_model(data=None, **options):
    return ritornel.train(
        random_lines() if data is None else data, **{"epochs": 3, "hidden": 7, "threads": 1} | options
    )


def predictor_of(model):
    return members(model)[0].predictor


def random_network(vocabulary, design, spread=0.4):
    """All its weights are far from zero, so that every part has a say."""
    rng, sizes = np.random.default_rng(0), shapes(vocabulary, design)
    if design.memory:
        sizes |= {f"memory.{name}": s for name, s in MemoryNetwork.shapes(design.memory, len(vocabulary) + 1).items()}
    weights = {name: rng.normal(0, spread, shape).astype(np.float32) for name, shape in sizes.items()}
    return NetworkPredictor(vocabulary, design, weights)


def write_lines(path, lines):
    path.write_text("".join(" ".join(line) + "\n" for line in lines), encoding="utf-8")
    return str(path)
