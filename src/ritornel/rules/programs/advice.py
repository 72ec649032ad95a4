"""Which row would be the most useful next example."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

from ritornel.data.reading import Row
from ritornel.rules.programs.doubts import BLANK_INPUT, SET_ASIDE
from ritornel.rules.programs.language import Column
from ritornel.rules.programs.shapes import layout, outlines

_MOST_GROUPS = 1000
_Group = tuple[str, ...]  # a reason, and the shape of each input


class Advice:
    """Groups the unsure rows by reason and shape. An example from the largest group is likely to settle the most."""

    def __init__(self) -> None:
        self.rows = 0
        self.unsure = 0
        self._sizes = Counter[_Group]()
        self._first: dict[_Group, str] = {}

    def note(self, rows: Sequence[Row], inputs: Sequence[Column], reasons: Sequence[str]) -> None:
        unsure = list(compress(rows, reasons))
        self.rows += len(rows)
        self.unsure += len(unsure)
        columns = [outlines(list(compress(column, reasons))) for column in inputs]
        keys = list(zip(filter(None, reasons), *columns, strict=True))
        sizes = Counter(keys)
        last_first = dict(zip(reversed(keys), reversed(unsure), strict=True))  # so the first row of each key stays
        for key, size in sizes.items():
            reason, *cells = key
            group = (reason, *map(layout, cells))
            if reason not in (BLANK_INPUT, SET_ASIDE) and (group in self._sizes or len(self._sizes) < _MOST_GROUPS):
                self._sizes[group] += size
                self._first.setdefault(group, f"{last_first[key].source}:{last_first[key].line}")

    def sentence(self) -> str:
        count = f"Unsure of {self.unsure:,} of {self.rows:,} row(s)."
        if not self._sizes:
            return count
        ((group, _),) = self._sizes.most_common(1)
        return f"{count} The most useful next example is {self._first[group]}, where {group[0]}."
