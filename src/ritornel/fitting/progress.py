"""The progress bar: speed, loss and time left. Where standard error is not a terminal, an occasional line."""

import logging
import math
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

_LINE_EVERY = 10.0  # seconds


class Meter:
    def __init__(self, shown: bool, title: str = "training") -> None:
        console = Console(stderr=True)
        columns = TextColumn(title), BarColumn(20), TextColumn("{task.description}"), TimeRemainingColumn()
        self._bar = Progress(*columns, console=console, transient=True, disable=not (shown and console.is_terminal))
        self._task = self._bar.add_task("", total=1.0)
        self._lines = shown and not console.is_terminal
        self._last_update = self._last_line = time.monotonic()
        self._symbols, self._seconds, self._loss, self._done = 0, 0.0, math.nan, 0.0
        self._timing = False
        self.valid_bits: float | None = None

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    @property
    def speed(self) -> float:
        """Symbols a second, validation included. The first update, which loads the kernels, is not counted."""
        return self._symbols / self._seconds if self._seconds else 0.0

    def update(self, symbols: int, loss: float, done: float) -> None:
        now = time.monotonic()
        if self._timing:
            self._symbols, self._seconds = self._symbols + symbols, self._seconds + now - self._last_update
        self._timing, self._last_update, self._done = True, now, done
        self._loss = loss if math.isnan(self._loss) else 0.95 * self._loss + 0.05 * loss
        if self._bar.disable and not self._lines:
            return
        valid = "" if self.valid_bits is None else f", held out {self.valid_bits:.3f}"
        text = f"{self.speed:,.0f} symbols/s, {self._loss / math.log(2):.3f} bits{valid}"
        if not self._bar.disable:
            self._bar.update(self._task, completed=done, description=text)
        elif now - self._last_line > _LINE_EVERY and done > 0:
            self._last_line = now
            left = self._seconds * (1 - done) / done
            logging.getLogger("ritornel").info(f"{done:4.0%}  {text}, at most {left:,.0f} s left")
