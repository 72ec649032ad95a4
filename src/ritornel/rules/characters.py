"""What a law of text expects next."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ritornel.core.law import Expected, Symbol
from ritornel.data.vocabulary import END
from ritornel.rules.export.expressions import NO_CHARACTER, Characters


@dataclass(frozen=True)
class ExpectedCharacters(Expected):
    """Any character of a class; and the end, if that is among the `symbols`."""

    characters: Characters = NO_CHARACTER
    takes_novel: bool = False  # the class has a character that the vocabulary lacks

    def __contains__(self, symbol: Symbol) -> bool:
        if isinstance(symbol, str):
            return len(symbol) == 1 and symbol in self.characters
        return END in self.symbols if symbol == END else self.takes_novel

    def mask(self, columns: Mapping[Symbol, int]) -> np.ndarray:
        allowed = np.full(len(columns) + 1, self.takes_novel)
        allowed[list(columns.values())] = [symbol in self for symbol in columns]
        return allowed
