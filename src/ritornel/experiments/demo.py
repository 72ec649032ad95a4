"""The two experiments of `ritornel demo`, on input that every machine has."""

import itertools
import random
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import ritornel

_HEARD = [consonant + vowel for consonant in "gltn" for vowel in "aeio"]
_UNHEARD = ["wo", "fe", "de", "ko", "ba", "po"]
_HELD_OUT = ("shlex.py", "bisect.py", "heapq.py", "textwrap.py")
_SECONDS = 30  # for each model of the source code, should the machine be slow


@dataclass(frozen=True)
class MarcusResult:
    accuracy: float  # of the third syllable, in lines of unheard syllables
    same_bits: float  # its mean surprisal where it keeps to the pattern, ABA
    other_bits: float  # and where it does not, ABB


def marcus(model: str) -> MarcusResult:
    """Marcus et al. (1999): hear ABA lines of some syllables, then judge lines of others."""
    rng = random.Random(0)
    heard = [[first, second, first] for first, second in (rng.sample(_HEARD, 2) for _ in range(300))]
    trained = ritornel.train(heard, model=model, seed=1, progress=False)
    pairs = list(itertools.permutations(_UNHEARD, 2))
    same = other = right = 0.0
    for first, second in pairs:
        stream = trained.stream()
        stream.feed(first)
        stream.feed(second)
        ranking = stream.predict()
        likeliest = list(ranking.symbol[ranking.surprisal < ranking.surprisal[0] + 1e-6])
        right += (first in likeliest) / len(likeliest)
        same, other = same + stream.copy().feed(first), other + stream.feed(second)
    return MarcusResult(right / len(pairs), same / len(pairs), other / len(pairs))


def library_files(size: int = 700_000) -> tuple[list[Path], list[Path]]:
    """About `size` bytes of Python's standard library to train on, and other files of it to test on."""
    folder = Path(sysconfig.get_path("stdlib"))
    held_out = [folder / name for name in _HELD_OUT if (folder / name).is_file()]
    files = [file for file in sorted(folder.glob("[a-z]*.py")) if file not in held_out]
    files = [file for file in files if 4_000 < file.stat().st_size < 40_000]
    if not files or not held_out:
        raise ritornel.InputError("this Python has no source files, which the demo reads", folder)
    totals = itertools.accumulate(file.stat().st_size for file in files)
    return [file for file, total in zip(files, totals, strict=True) if total <= size], held_out


def score_source(training: list[Path], held_out: list[Path], relations: str) -> pd.DataFrame:
    """Train on source code, each file as one stream, and score every symbol of the held-out files."""
    options = {"tokens": r"regex:\w+|\S", "continuous": True, "hidden": 64, "epochs": 2, "min_count": 2}
    model = ritornel.train(training, relations=relations, seed=1, time_limit=_SECONDS, progress=True, **options)  # type: ignore[arg-type]
    return model.score(held_out)
