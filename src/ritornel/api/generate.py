"""What `Model.generate` does."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from ritornel import progress
from ritornel.core.predictor import Predictor
from ritornel.core.rule import Rule
from ritornel.data.reading import Reading, Record
from ritornel.errors import InputError
from ritornel.files import make_folder, replacing
from ritornel.rules.check import Checker
from ritornel.rules.monitor import runs_up_debts
from ritornel.rules.predictor import RuledPredictor
from ritornel.scoring.stream import Stream, continuation

_TRIES = 50  # for a sample that keeps the rule
_OWN_TRIES = 40  # of those, in a predictor's own way, which need not keep the rule at each step
_HASTE_PER_TRY = 0.25  # nats for each symbol that is owed. Haste bends the probabilities, so it grows slowly
_LENGTH = 100  # symbols
_TEXT_LENGTH = 20_000  # characters, since a file, a line of a log or a nested text must be able to end
_log = logging.getLogger("ritornel")


def default_length(reading: Reading, rule: Rule | None = None) -> int:
    """The most symbols to draw for a sample."""
    is_text = reading.per_file or (rule is not None and any(law.reads_text for law in rule.laws))
    return _TEXT_LENGTH if is_text else _LENGTH


def write_files(samples: Sequence[Sequence[str]], folder: Path) -> None:
    """A file for each sample of characters. None that exists is replaced."""
    digits = len(str(len(samples)))
    paths = [folder / f"sample-{number:0{digits}}" for number in range(1, len(samples) + 1)]
    for path in paths:
        if os.path.lexists(path):
            raise InputError("exists already, and would be lost; name another folder", path)
    make_folder(folder)
    for path, symbols in zip(paths, samples, strict=True):
        with replacing(path) as draft:
            draft.write_bytes("".join(symbols).encode())


@runtime_checkable
class Draws(Protocol):
    """A predictor that has a way of its own to draw the symbols after a prefix."""

    def drawn(
        self, prefix: Sequence[str], length: int, temperature: float, rng: np.random.Generator
    ) -> list[str] | None:
        """None where that way does not apply."""


@dataclass
class Sampler:
    """Each step keeps the rule. A sample that reaches a dead end, or its length before it can end, is drawn again."""

    predictor: Predictor
    reading: Reading
    prefix: Record
    attributes: Sequence[Mapping[str, float]]  # of the first symbols to be drawn
    length: int

    def samples(self, count: int, temperature: float, rng: np.random.Generator) -> list[list[str]]:
        start = Stream(self.predictor, self.reading, self.prefix)
        if reason := self._fault(self.prefix.symbols, ends=False):
            _log.warning(f"the prefix breaks the rule, so nothing restricts what follows it. {reason}")
            return [self._drawn(start, temperature, rng) for _ in range(count)]
        samples = [self._sample(start, temperature, rng) for _ in progress.counted(range(count), count, "samples")]
        unfinished = sum(bool(self._fault(symbols, self.predictor.vocabulary.end)) for symbols in samples)
        if unfinished:
            cause = f"{unfinished:,} of the samples could not end within --length {self.length:,}"
            _log.warning(f"{cause}, and are only beginnings")
        return samples

    def _sample(self, start: Stream, temperature: float, rng: np.random.Generator) -> list[str]:
        """A whole sequence; or failing that, the beginning of one."""
        beginning = self.prefix.symbols
        prefix = self.reading.fold(beginning)
        inner = self.predictor.predictor if isinstance(self.predictor, RuledPredictor) else None
        for failed, stream in enumerate(self._tries(start) if temperature else [start]):
            further = None
            if isinstance(inner, Draws) and failed < _OWN_TRIES:
                further = inner.drawn(prefix, self.length, temperature, rng)
            symbols = self._drawn(stream, temperature, rng) if further is None else self.prefix.symbols + further
            if not self._fault(symbols, self.predictor.vocabulary.end):
                return symbols
            if not self._fault(symbols, ends=False):
                beginning = symbols
        return beginning

    def _tries(self, start: Stream) -> Iterator[Stream]:
        """Under counts that must balance, a sample may seldom be able to end. So each try makes more for the end."""
        predictor = self.predictor
        for failed in range(_TRIES):
            if failed and isinstance(predictor, RuledPredictor) and runs_up_debts(predictor.rule):
                yield Stream(predictor.hurried(failed * _HASTE_PER_TRY), self.reading, self.prefix)
            else:
                yield start

    def _drawn(self, start: Stream, temperature: float, rng: np.random.Generator) -> list[str]:
        attributes = (self.attributes[step] if step < len(self.attributes) else {} for step in range(self.length))
        return self.prefix.symbols + continuation(start.copy(), rng, temperature, attributes)

    def _fault(self, symbols: list[str], ends: bool) -> str:
        """Why they break the rule, if they do."""
        if self.predictor.rule is None:
            return ""
        (verdict,) = Checker(self.predictor.rule, self.reading, ends).verdicts([Record(symbols, "", 1, 1)])
        return verdict.reason
