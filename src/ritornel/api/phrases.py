"""Typed text for a model whose symbols may hold spaces."""

from collections.abc import Iterable


class Phrases:
    """Cuts a line at its tabs or, if it has none, into known symbols that leave the fewest words over.

    With `events`, words that are left over side by side name one novel event.
    """

    def __init__(self, symbols: Iterable[str], lowercase: bool, events: bool) -> None:
        self._known = {tuple(symbol.split()) for symbol in symbols}
        self._sizes = sorted({1, *map(len, self._known)} - {0}, reverse=True)
        self._lowercase, self._events = lowercase, events

    def __call__(self, text: str) -> list[str]:
        if "\t" in text:
            return [symbol for field in text.split("\t") if (symbol := field.strip())]
        words = text.split()
        folded = tuple(word.lower() for word in words) if self._lowercase else tuple(words)
        # For the words from each place on: how many are left over, and the size of the known symbol there, or 0.
        left, sizes = [0] * (len(words) + 1), [0] * len(words)
        for start in reversed(range(len(words))):
            fitting = (n for n in self._sizes if start + n <= len(words) and folded[start : start + n] in self._known)
            choices = [*((left[start + size], size) for size in fitting), (left[start + 1] + 1, 0)]
            left[start], sizes[start] = min(choices, key=lambda choice: choice[0])
        symbols, start = [], 0
        while start < len(words):
            stop = start + max(1, sizes[start])
            while self._events and not sizes[start] and stop < len(words) and not sizes[stop]:
                stop += 1
            symbols.append(" ".join(words[start:stop]))
            start = stop
        return symbols
