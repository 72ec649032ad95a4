"""How the tables that a command reads were saved, so that the user's columns go back out as they came in."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Layout:
    separators: set[str] = field(default_factory=set)  # of text files
    number_formats: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by column

    def number_format(self, column: str) -> str | None:
        """That of a worksheet's column, if it has only one."""
        formats = self.number_formats[column]
        return next(iter(formats)) if len(formats) == 1 else None


_layout: ContextVar[Layout] = ContextVar("layout")


@contextmanager
def remembering() -> Iterator[None]:
    token = _layout.set(Layout())
    try:
        yield
    finally:
        _layout.reset(token)


def current() -> Layout:
    """Outside `remembering`, one that nobody else sees."""
    return _layout.get(Layout())
