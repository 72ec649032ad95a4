"""Small corpora, and models that train in a moment."""

import random

import ritornel
from ritornel.api.parts import members

SYLLABLES = [consonant + vowel for consonant in "bdgkl" for vowel in "aeiou"]
NEW_SYLLABLES = [consonant + vowel for consonant in "wfzx" for vowel in "aeiou"]


def pattern_lines(pattern, symbols, count, seed=0):
    rng, letters = random.Random(seed), sorted(set(pattern))
    choices = (dict(zip(letters, rng.sample(symbols, len(letters)), strict=True)) for _ in range(count))
    return [[choice[letter] for letter in pattern] for choice in choices]


def random_lines(symbols="abcdefgh", count=40, longest=9, seed=0):
    rng = random.Random(seed)
    return [rng.choices(symbols, k=rng.randint(1, longest)) for _ in range(count)]


def quick_model(data=None, **options):
    return ritornel.train(
        random_lines() if data is None else data, **{"epochs": 3, "hidden": 7, "threads": 1} | options
    )


def predictor_of(model):
    return members(model)[0].predictor


def write_lines(path, lines):
    path.write_text("".join(" ".join(line) + "\n" for line in lines), encoding="utf-8")
    return str(path)
