"""What `Model.generate` does."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ritornel.core.predictor import Predictor
from ritornel.data.reading import Reading, Record
from ritornel.rules.check import Checker
from ritornel.scoring.stream import Stream, continuation

_TRIES = 50  # for a sample that keeps the rule
_log = logging.getLogger("ritornel")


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
        samples = [self._sample(start, temperature, rng) for _ in range(count)]
        unfinished = sum(bool(self._fault(symbols, self.predictor.vocabulary.end)) for symbols in samples)
        if unfinished:
            cause = f"{unfinished:,} of the samples could not end within --length {self.length:,}"
            _log.warning(f"{cause}, and are only beginnings")
        return samples

    def _sample(self, start: Stream, temperature: float, rng: np.random.Generator) -> list[str]:
        """A whole sequence; or failing that, the beginning of one."""
        beginning = self.prefix.symbols
        for _ in range(_TRIES if temperature else 1):
            symbols = self._drawn(start, temperature, rng)
            if not self._fault(symbols, self.predictor.vocabulary.end):
                return symbols
            if not self._fault(symbols, ends=False):
                beginning = symbols
        return beginning

    def _drawn(self, start: Stream, temperature: float, rng: np.random.Generator) -> list[str]:
        attributes = (self.attributes[step] if step < len(self.attributes) else {} for step in range(self.length))
        return self.prefix.symbols + continuation(start.copy(), rng, temperature, attributes)

    def _fault(self, symbols: list[str], ends: bool) -> str:
        """Why they break the rule, if they do."""
        if self.predictor.rule is None:
            return ""
        (verdict,) = Checker(self.predictor.rule, self.reading, ends).verdicts([Record(symbols, "", 1, 1)])
        return verdict.reason
