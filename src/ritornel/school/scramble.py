"""Replacing every word with nonsense, consistently.

Whole words could be swapped, but then no learner could spell or reverse one. So the letters are permuted instead:
vowels among vowels and consonants among consonants, none staying put. Digits, marks and letters outside ASCII stay.
"""

import random


def scrambling(seed: int) -> tuple[bytes, bytes]:
    """Tables for `bytes.translate`: from plain text to nonsense, and back."""
    rng = random.Random(f"{seed} scramble")
    plain = nonsense = ""
    for group in ("aeiou", "bcdfghjklmnpqrstvwxyz"):
        cycle = "".join(rng.sample(group, len(group)))
        plain += cycle
        nonsense += cycle[1:] + cycle[0]
    before, after = ((letters + letters.upper()).encode() for letters in (plain, nonsense))
    return bytes.maketrans(before, after), bytes.maketrans(after, before)
