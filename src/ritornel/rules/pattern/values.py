"""The pattern of a column of values: the cuts, and cuts within cuts, that describe it in the fewest bits."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from ritornel.rules.export.expressions import NOTHING, Expression, choice, series
from ritornel.rules.export.positions import may_be_empty
from ritornel.rules.pattern.classes import marks_in, order_of_kinds, scripts_of, shape
from ritornel.rules.pattern.cuts import Cut, cuts
from ritornel.rules.pattern.drift import Drift
from ritornel.rules.pattern.fields import CHARACTER_BITS, PART_BITS, Fit, closed_set, entropy_bits, run
from ritornel.rules.pattern.rarity import are_varied, framed, usual

# However many values there are, they weigh as so many. Otherwise a large column would buy any detail, where a person
# wants the short pattern.
_WEIGHED_VALUES = 24
_MOST_WEIGHT = 2  # of a value in a small column
_RISK_BITS = 40.0  # of a part that one text alone supports, which the next text may well contradict
_ODD_BITS = 8.0  # for each character of a text that is left out
_MOST_CATEGORIES = 30  # whole values, which are listed if they all recur
_FOLLOWED = 3  # of the cuts that look best at first sight
# Characters that may be cut with that care. For as many again the best-looking cut is followed, and then none.
_EFFORT = 300_000
_FEW_ORDERS = 5  # of letters and digits, which may be as many formats
_DEEPEST = 24  # cuts within cuts


def fit_values(values: Sequence[str], without_odd: bool) -> Fit:
    """With `without_odd`, a few of the values may be left out."""
    return closed_set(values, without_odd, _MOST_CATEGORIES) or _CutSearch(values, without_odd).fit(values)


class _CutSearch:
    def __init__(self, values: Sequence[str], without_odd: bool) -> None:
        self._is_varied = are_varied(values)
        self._without_odd = without_odd and not self._is_varied
        self._sifted = (framed if self._is_varied else usual) if without_odd else list
        self._scripts = scripts_of(values)
        self._drift = Drift.of(values)
        self._weight = min(_MOST_WEIGHT, _WEIGHED_VALUES / len(values))
        self._effort = 0
        self._known: dict[tuple[tuple[str, ...], frozenset[str]], Fit] = {}
        self._shape = cache(shape)

    def fit(self, texts: Sequence[str], barred: str = "", depth: int = 0) -> Fit:
        key = tuple(texts), frozenset(barred)
        if key not in self._known:
            self._known[key] = self._fit(texts, barred, depth)
        return self._known[key]

    def _bits(self, fit: Fit) -> float:
        return fit.pattern_bits + self._weight * fit.data_bits

    def _fit(self, texts: Sequence[str], barred: str, depth: int) -> Fit:
        if not any(texts):
            return Fit(0, 0, lambda: NOTHING)
        kept = self._sifted(texts)
        if len(kept) < len(texts):
            # The rest are not sifted again at once: each round would find the rarest of what is left.
            odd_bits = _ODD_BITS * (sum(map(len, texts)) - sum(map(len, kept)) + len(texts) - len(kept))
            return _around(series, [self._fit_all(kept, barred, depth)], 0, odd_bits)
        return self._fit_all(texts, barred, depth)

    def _fit_all(self, texts: Sequence[str], barred: str, depth: int) -> Fit:
        filled = [text for text in texts if text]
        if not filled:
            return Fit(0, 0, lambda: NOTHING)
        if len(filled) < len(texts):
            which_bits = entropy_bits([len(filled), len(texts) - len(filled)])
            return _around(_optional, [self.fit(filled, barred, depth)], PART_BITS, which_bits)
        if self._drift and self._drift.is_slow_word(texts):
            return self._run(texts, barred)
        closed = closed_set(texts, self._without_odd)
        if closed is not None:
            return closed

        candidates = [self._run(texts, barred)]
        if depth < _DEEPEST and self._effort < 2 * _EFFORT:
            self._effort += sum(map(len, texts))
            promising = sorted(cuts(texts, self._is_jumble(texts)), key=self._at_first_sight)
            for cut in promising[: _FOLLOWED if self._effort < _EFFORT else 1]:
                parts = [self.fit(column.texts, barred + column.barred, depth + 1) for column in cut.columns]
                if cut.is_clean(*(part.expression() for part in parts)):
                    risk_bits = sum(_risk_bits(column.texts) for column in cut.columns)
                    candidates.append(_around(cut.join, parts, cut.pattern_bits + risk_bits, cut.data_bits))
        # None of the texts is empty, and a blank cell is the commonest fault of all.
        return next(own for own in sorted(candidates, key=self._bits) if not may_be_empty(own.expression()))

    def _run(self, texts: Sequence[str], barred: str) -> Fit:
        return run(texts, self._scripts, barred, self._without_odd, self._drift)

    def _is_jumble(self, texts: Sequence[str]) -> bool:
        """Whether letters and digits come in no order, as in a hash."""
        orders = set(map(order_of_kinds, texts))
        if self._is_varied and len(orders) > 1:
            return True
        mixed = sum("w" in self._shape(text) for text in texts)
        return len(orders) > _FEW_ORDERS and (2 * mixed > len(texts) or not marks_in(orders))

    def _at_first_sight(self, cut: Cut) -> float:
        """The bits that a cut would take if each shape in each column had a pattern of its own."""
        pattern_bits = cut.pattern_bits
        data_bits = cut.data_bits
        for column in cut.columns:
            shapes = Counter(map(self._shape, column.texts))
            pattern_bits += CHARACTER_BITS * sum(map(len, shapes))
            data_bits += entropy_bits(shapes.values())
        return pattern_bits + self._weight * data_bits


def _risk_bits(texts: Sequence[str]) -> float:
    """A column that few texts reach shows little of what it may hold."""
    return _RISK_BITS / len(texts)


def _optional(part: Expression) -> Expression:
    return choice(part, NOTHING)


def _around(join: Callable[..., Expression], parts: Sequence[Fit], pattern_bits: float, data_bits: float) -> Fit:
    pattern_bits += sum(part.pattern_bits for part in parts)
    data_bits += sum(part.data_bits for part in parts)
    return Fit(pattern_bits, data_bits, join, tuple(parts))
