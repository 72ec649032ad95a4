"""The figures of decoding and spelling in results/language-models.md.

python benchmarks/decoding.py step TEXT MODEL...            CPU time for each word of each hypothesis
python benchmarks/decoding.py spelling BOOK MODEL...        unknown words beside known ones
python benchmarks/decoding.py ctc DEV TEST ARPA MODEL...    word errors in pyctcdecode; needs `pip install kenlm`
"""

import copy
import random
import re
import runpy
import statistics
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from rapidfuzz.distance import Levenshtein
from threadpoolctl import threadpool_limits

import ritornel

EXAMPLE = Path(__file__).parents[1] / "examples" / "ctc_decoding.py"
HYPOTHESES, WORDS, RUNS = 100, 25, 9
WORDS_TO_TUNE, WORDS_TO_TEST, BEAM = 4000, 7000, 32
GRID = {
    "alpha": (0.25, 0.35, 0.5, 0.75, 1),
    "beta": (-1.5, 0, 1.5, 3, 4.5),
    "unknown": (0, -5, -10, -20),
    "prefix": (-2.5, -5, -10, -20),
}


def stepped(model: ritornel.Model, lines: list[list[str]], candidates: int | None, spell: bool = False) -> None:
    """Every step scores the candidates, reorders the hypotheses and advances them. Each follows a line of its own."""
    beam, rng = model.hypotheses(len(lines), spell=spell), np.random.default_rng(0)
    for position in range(WORDS):
        words = [line[position] for line in lines] * 2
        beam.log_probabilities(candidates and [words[i : i + candidates] for i in range(len(lines))])
        order = rng.permutation(len(lines)).tolist()
        beam, lines = beam[order].advance([words[i] for i in order]), [lines[i] for i in order]


def streamed(model: ritornel.Model, lines: list[list[str]]) -> None:
    stream = model.stream()
    for line in lines:
        for word in line[: WORDS - 1]:
            stream.feed(word)
        stream.end()


def step(text: str, *paths: str) -> None:
    lines = [words for line in Path(text).read_text().splitlines() if len(words := line.split()) >= WORDS]
    ways = {"1 candidate": partial(stepped, candidates=1), "with spell": partial(stepped, candidates=1, spell=True)}
    ways |= {"10": partial(stepped, candidates=10), "all": partial(stepped, candidates=None), "stream": streamed}
    for path in paths:
        model, seconds = ritornel.load(path), {name: [] for name in ways}
        for run in range(RUNS + 1):  # the first warms up
            for name, way in ways.items():
                own, started = random.Random(run).sample(lines, HYPOTHESES), time.process_time()
                way(model, own)
                seconds[name].append(time.process_time() - started)
        each = {name: statistics.median(own[1:]) * 1e6 / HYPOTHESES / WORDS for name, own in seconds.items()}
        print(path, *(f"{name}: {micro:.1f} µs" for name, micro in each.items()), sep="\t", flush=True)


def spelling(book: str, *paths: str) -> None:
    """In a pair, a sentence's rarest known word gives way to one of the book's unknown words, or to a misspelling."""
    parts = re.split(r"[.!?]", Path(book).read_text("utf-8").lower())
    lines = [words for part in parts if 5 <= len(words := re.findall("[a-z]+", part)) <= 30]
    for path in paths:
        model, rng = ritornel.load(path), random.Random(0)
        ranks = {word: rank for rank, word in enumerate(model.vocabulary)}  # the commonest come first
        unknown = sorted({word for line in lines for word in line} - ranks.keys())
        pairs = {"unknown": [], "misspelled": []}
        for line in lines:
            word = line[place := max(range(len(line)), key=lambda i: ranks.get(line[i], -1))]
            for name, other in ("unknown", rng.choice(unknown)), ("misspelled", word[:1] + word[2:0:-1] + word[3:]):
                if other not in ranks and other not in line:
                    pairs[name] += [line, [*line[:place], other, *line[place + 1 :]]]
        for spell in False, True:
            table = model.score(lines, unfinished=True, spell=spell)
            bits = table.groupby("novel").surprisal.agg(["mean", "size"])
            figures = [f"{('known', 'unknown')[novel]} {mean:.1f} bits ({n:,})" for novel, mean, n in bits.itertuples()]
            for name, both in pairs.items():
                totals = model.score(both, by="sequence", spell=spell).surprisal.to_numpy().reshape(-1, 2)
                figures.append(f"{name} wins {np.sum(totals[:, 1] < totals[:, 0])} of {len(totals)}")
            print(path, f"{spell=}", *figures, sep="\t", flush=True)


def tuned(errors: Callable[..., int], best: dict[str, float]) -> dict[str, float]:
    """Coordinate descent over the grid, until no neighbour is better."""
    errors, start = cache(errors), None
    while best != start:
        start = best
        for name, values in GRID.items():
            place = values.index(best[name])
            near = (best | {name: value} for value in values[max(place - 1, 0) : place + 2])
            best = min(best, *near, key=lambda weights: errors(**weights))
    return best


def ctc(dev: str, test: str, arpa: str, *paths: str) -> None:
    import kenlm
    from pyctcdecode.language_model import LanguageModel, load_unigram_set_from_arpa

    example, rng = SimpleNamespace(**runpy.run_path(str(EXAMPLE))), np.random.default_rng(0)

    class KenLM(LanguageModel):
        """pyctcdecode's own, whose one offset for unknown words is parted in two, so that both sides tune the same."""

        unknown = prefix = -10

        def score_partial_token(self, partial_token: str) -> float:
            self.unk_score_offset = self.prefix
            return super().score_partial_token(partial_token)

        def score(self, *arguments: object, **named: object) -> tuple:
            self.unk_score_offset = self.unknown
            return super().score(*arguments, **named)

    def utterances(path: str, words: int) -> list[tuple[list[str], np.ndarray]]:
        lines = example.sentences_in(path)
        count = np.searchsorted(np.cumsum([len(line.split()) for line in lines]), words) + 1
        return [(line.split(), example.simulated_logits(line, rng)) for line in lines[:count]]

    def errors(chosen: list, model: object, **weights: float) -> list[int]:
        for name, value in weights.items():
            setattr(model, name, value)
        decoder = example.decoder(model)
        found = [Levenshtein.distance(words, decoder.decode(logits, BEAM).split()) for words, logits in chosen]
        decoder.cleanup()
        return found

    to_tune, to_test = utterances(dev, WORDS_TO_TUNE), utterances(test, WORDS_TO_TEST)
    print(f"{sum(len(words) for words, _ in to_test):,} words; no model", sum(errors(to_test, None)), sep="\t")
    systems = {"KenLM": KenLM(kenlm.Model(arpa), load_unigram_set_from_arpa(arpa))}
    systems |= {path: example.RitornelLanguageModel(ritornel.load(path)) for path in (arpa, *paths)}
    resamples, found = rng.integers(len(to_test), size=(2000, len(to_test))), {}
    for name, model in systems.items():
        twin = copy.copy(model)
        if name != "KenLM":
            twin.step = cache(twin.step)  # the runs of the search ask much the same
        defaults = {weight: getattr(model, weight) for weight in GRID}
        weights = tuned(lambda twin=twin, **weights: sum(errors(to_tune, twin, **weights)), defaults)
        started, found[name] = time.process_time(), np.array(errors(to_test, model, **weights))
        low, high = np.percentile((found[name] - found["KenLM"])[resamples].sum(1), [2.5, 97.5])
        figures = found[name].sum(), f"{low:+.0f} to {high:+.0f} beside KenLM", f"{time.process_time() - started:.0f} s"
        print(name, *figures, weights, sep="\t", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        {"step": step, "spelling": spelling, "ctc": ctc}[sys.argv[1]](*sys.argv[2:])
