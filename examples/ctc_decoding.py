"""A Ritornel model as the language model of pyctcdecode. docs/language-models.md says how to install that.

    python examples/ctc_decoding.py MODEL SENTENCES.txt

It simulates an acoustic model's scores for each sentence, and prints them decoded without and with the language model.
"""

import math
import string
import sys
from pathlib import Path

import numpy as np
from pyctcdecode import Alphabet, BeamSearchDecoderCTC
from pyctcdecode.language_model import AbstractLanguageModel

import ritornel

LABELS = ["", " ", "'", *string.ascii_lowercase]  # the first is CTC's blank


class RitornelLanguageModel(AbstractLanguageModel):
    """pyctcdecode asks about one word at a time, so a state is a stream. Tune the weights on development data.

    A word scores `alpha` times its natural log probability, plus `beta`. An unknown word pays for its spelling, and
    its log10 probability gets `unknown` added, for speech that has fewer of them than the model expects. An unfinished
    word scores 0, or `prefix` once no known word begins like it, which keeps gibberish out of the beam.
    """

    order = 5  # pyctcdecode keeps only the best of the beams that share their last order - 1 words

    def __init__(
        self, model: ritornel.Model, alpha: float = 0.5, beta: float = 1.5, unknown: float = 0, prefix: float = -10
    ) -> None:
        self.alpha, self.beta, self.unknown, self.prefix = alpha, beta, unknown, prefix
        self._start, self._known = model.stream(spell=True), set(model.vocabulary)
        self.score_boundary = True  # the end of the sentence is scored
        self._prefixes = {word[:stop] for word in self._known for stop in range(1, len(word) + 1)}

    def reset_params(self, **params: float) -> None:
        """What the decoder's `reset_params` passes on, under pyctcdecode's names."""
        self.alpha = params.get("alpha", self.alpha)
        self.beta = params.get("beta", self.beta)
        self.unknown = params.get("unk_score_offset", self.unknown)
        self.score_boundary = bool(params.get("score_boundary", self.score_boundary))

    def get_start_state(self) -> ritornel.Stream:
        return self._start

    def score_partial_token(self, partial_token: str) -> float:
        return 0.0 if partial_token in self._prefixes else self.prefix * max(1, len(partial_token) / 6)

    def score(self, before: ritornel.Stream, word: str, is_last_word: bool = False) -> tuple[float, ritornel.Stream]:
        log_prob, after = self.step(before, word, is_last_word and self.score_boundary)
        if word and word not in self._known:
            log_prob += self.unknown * math.log(10)
        return self.alpha * log_prob + self.beta * bool(word), after

    def step(self, before: ritornel.Stream, word: str, is_last_word: bool) -> tuple[float, ritornel.Stream]:
        after = before.copy()
        bits = after.feed(word) if word else 0.0  # there is no word after a final space
        bits += after.copy().end() if is_last_word else 0.0
        return -bits * math.log(2), after


def decoder(language_model: AbstractLanguageModel | None) -> BeamSearchDecoderCTC:
    return BeamSearchDecoderCTC(Alphabet.build_alphabet(LABELS), language_model)


def simulated_logits(sentence: str, rng: np.random.Generator) -> np.ndarray:
    """[frames, labels]: a frame for each character, with blanks between some, under noise that hides one in twenty."""
    frames = []
    for character in sentence:
        if frames[-1:] == [LABELS.index(character)] or rng.random() < 0.2:
            frames.append(0)
        frames.append(LABELS.index(character))
    return 10 * np.eye(len(LABELS))[frames] + rng.normal(0, 2.5, (len(frames), len(LABELS)))


def sentences_in(path: str) -> list[str]:
    """Those that the labels can spell."""
    lines = (" ".join(line.split()) for line in Path(path).read_text("utf-8").splitlines())
    return [line for line in lines if line and set(line) <= set(LABELS)]


if __name__ == "__main__":
    alone, helped = decoder(None), decoder(RitornelLanguageModel(ritornel.load(sys.argv[1])))
    rng = np.random.default_rng(0)
    for sentence in sentences_in(sys.argv[2]):
        logits = simulated_logits(sentence, rng)
        print(f"said:    {sentence}\nwithout: {alone.decode(logits)}\nwith:    {helped.decode(logits)}\n")
