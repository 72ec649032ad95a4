"""Long work shows how it is going, in one line of a terminal.

Work only declares its stages, which costs next to nothing. A thread looks at them a few times a second, and draws the
line. Where standard error is no terminal, there is no thread, and nothing is written.
"""

import os
import stat
import sys
import threading
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TextIO, TypeVar

from ritornel.terminal import printable

Item = TypeVar("Item")

_DELAY = 1.5  # seconds. Work that ends sooner shows nothing
_INTERVAL = 0.2  # seconds between drawings
_BAR = 16  # characters
_SHORTEST_TITLE = 12  # characters, to which the figures give way
_USUAL_WIDTH = 80  # of a terminal that does not say
_ENOUGH_TO_ESTIMATE = 0.03  # of the work, and a second of it


@dataclass(eq=False)
class Stage:
    title: str
    share: Callable[[], float] | None = None  # how much of it is done, from 0 to 1
    note: str = ""
    hides: bool = False
    started: float = field(default_factory=time.monotonic)


_stages: list[Stage] = []  # the outermost first. Those of generators may end in any order
_lock = threading.RLock()  # of the stages and of the terminal


@contextmanager
def stage(title: str, share: Callable[[], float] | None = None) -> Iterator[Stage]:
    """`share` is called from another thread."""
    own = Stage(title, share)
    with _lock:
        _stages.append(own)
    try:
        yield own
    finally:
        with _lock:
            _stages.remove(own)


def counted(items: Iterable[Item], total: int, noun: str) -> Iterator[Item]:
    """The items, as a stage whose share is that of those which have been dealt with. A lone one has no share."""
    if total < 2:
        yield from items
        return
    done = 0
    with stage(f"{total:,} {noun}", lambda: done / total):
        for item in items:
            yield item
            done += 1


@contextmanager
def hidden() -> Iterator[None]:
    """For a wait on a person or another program, and for whatever has the terminal to itself."""
    with stage("") as own:
        own.hides = True
        if isinstance(sys.stderr, _Shared):
            sys.stderr.line.erase()
        yield


def is_shown() -> bool:
    return isinstance(sys.stderr, _Shared)


@contextmanager
def shown(wanted: bool = True) -> Iterator[None]:
    """Within this, the stages are drawn if standard error is a terminal."""
    if not wanted or is_shown() or not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    streams = sys.stdout, sys.stderr
    line = _Line(sys.stderr)
    sys.stderr = _Shared(sys.stderr, line)
    if sys.stdout and (sys.stdout.isatty() or _is_pipe(sys.stdout)):
        sys.stdout = _Shared(sys.stdout, line)
    threading.Thread(target=line.keep_drawing, daemon=True).start()
    try:
        yield
    finally:
        line.finished.set()
        line.erase()
        sys.stdout, sys.stderr = streams


def described(stages: list[Stage], now: float, width: int) -> str:
    """What is going on, and how far the outermost stage that can tell has come."""
    parts = [own.note for own in stages if own.note][-1:]
    parts.append(_duration(now - stages[0].started))
    for own in stages:
        if own.share is not None:
            share = min(max(own.share(), 0.0), 1.0)
            parts.insert(0, f"[{'#' * int(_BAR * share):.<{_BAR}}] {int(100 * share)}%")
            seconds = now - own.started
            if _ENOUGH_TO_ESTIMATE <= share < 1 and seconds >= 1:
                parts[-1] += f", about {_duration(seconds * (1 - share) / share)} left"
            break
    figures = "  ".join(parts)
    titles = [printable(own.title) for own in stages]
    room = max(width - len(figures) - 2, _SHORTEST_TITLE)
    while len(titles) > 1 and _columns(": ".join(titles)) > room:
        del titles[0]
    return _cut(f"{_cut(': '.join(titles), room)}  {figures}", width)


def _duration(seconds: float) -> str:
    minutes, rest = divmod(max(1, round(seconds)), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _cut(text: str, width: int) -> str:
    """A line that wrapped could not be erased."""
    text = text[:width]
    while _columns(text) > width:
        text = text[:-1]
    return text


def _is_pipe(stream: TextIO) -> bool:
    with suppress(OSError, ValueError):
        return stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode)
    return False


class _Line:
    """It is drawn with carriage returns and spaces alone, which every terminal understands."""

    def __init__(self, terminal: TextIO) -> None:
        self.finished = threading.Event()
        self.is_free = True  # no other text has begun on it
        self._terminal = terminal
        self._drawn = 0  # columns

    def keep_drawing(self) -> None:
        pause = _DELAY
        while not self.finished.wait(pause):
            pause = _INTERVAL
            with _lock:
                stages = list(_stages)
                is_wanted = stages and not any(own.hides for own in stages) and not self.finished.is_set()
                if is_wanted and self.is_free and self._is_in_the_foreground():
                    self._draw(described(stages, time.monotonic(), self._width() - 1))

    def erase(self) -> None:
        with _lock:
            if self._drawn:
                self._draw("")

    def _draw(self, text: str) -> None:
        columns = _columns(text)
        with suppress(OSError, ValueError):  # the terminal has been closed
            self._terminal.write(f"\r{text}{' ' * (self._drawn - columns)}\r")
            self._terminal.flush()
        self._drawn = columns

    def _width(self) -> int:
        with suppress(OSError, ValueError):
            return os.get_terminal_size(self._terminal.fileno()).columns or _USUAL_WIDTH
        return _USUAL_WIDTH

    def _is_in_the_foreground(self) -> bool:
        with suppress(AttributeError, OSError, ValueError):  # on Windows, or where the terminal controls no jobs
            return os.tcgetpgrp(self._terminal.fileno()) == os.getpgrp()
        return True


class _Shared:
    """A stream whose text may appear on the same terminal. The line makes way for it."""

    def __init__(self, stream: TextIO, line: _Line) -> None:
        self.line = line
        self._stream = stream
        self._is_terminal = stream.isatty()

    def write(self, text: str) -> int:
        with _lock:
            if text:
                self.line.erase()
                self.line.is_free = text.endswith("\n")
                if not self._is_terminal:  # the program that reads this pipe may print at any moment
                    self.line.finished.set()
            return self._stream.write(text)

    def writelines(self, texts: Iterable[str]) -> None:
        for text in texts:
            self.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
