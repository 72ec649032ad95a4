"""The school on a terminal: both streams tick by tick, the rewards, the conversation and the map."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from ritornel.school.channel import PAUSE, decode
from ritornel.school.measures import Watcher
from ritornel.school.teacher import Teacher
from ritornel.school.world import World
from ritornel.terminal import printable

_KEPT = 4000  # bytes of each stream
_RADIUS = 3  # cells of the map on each side of the learner
_LINES = 10
_ARROWS = {"north": "^", "east": ">", "south": "v", "west": "<"}
_STYLES = {"hears": "cyan", "says": "yellow", "+1": "bold green", "-1": "bold red"}
_FRAME = 1 / 20  # seconds


class Screen:
    """A `Watcher` that Rich can draw. Bits are shown as the bytes that they make. `names` shows the lesson's name."""

    def __init__(self, bits: bool = False, names: bool = True) -> None:
        self._width, self._names = 8 if bits else 1, names
        self._teacher: Teacher | None = None
        self.ticks = self._total = 0
        self._partial = (0, 0, 0)
        self._recent: deque[tuple[int, int, int]] = deque(maxlen=_KEPT)

    def __call__(self, teacher: Teacher, symbol: int, reward: int, said: int) -> None:
        self._teacher = teacher
        self.ticks += 1
        self._total += reward
        heard, rewarded, spoken = self._partial
        self._partial = (heard << 1 | symbol, rewarded + reward, spoken << 1 | said)
        if self.ticks % self._width == 0:
            self._recent.append(self._partial)
            self._partial = (0, 0, 0)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        title = f"tick {self.ticks:,}   reward {self._total:+}   {self._total / max(self.ticks, 1):+.4f} a tick"
        if self._names and self._teacher and (progress := self._teacher.current):
            title = f"{printable(progress.lesson.name)}, {progress.streak} in a row   {title}"
        lower = Table.grid(expand=True)
        lower.add_column(ratio=1)
        lower.add_column(width=4 * _RADIUS + 14)
        lines = self._conversation().wrap(console, max(10, options.max_width - 4 * _RADIUS - 18))[-_LINES:]
        lower.add_row(
            Panel(Text("\n").join(lines), title="conversation", height=_LINES + 2),
            Panel(_map(self._teacher.world if self._teacher else None), title="map", height=_LINES + 2),
        )
        yield Group(Panel(self._streams(max(1, options.max_width - 11)), title=Text(title)), lower)

    def _streams(self, width: int) -> Text:
        ticks = list(self._recent)[-width:]
        text = Text(no_wrap=True)
        for name, place in (("hears", 0), ("says", 2)):
            symbols = "".join(chr(tick[place]) if 32 <= tick[place] < 127 else "·" for tick in ticks)
            text.append(f"{name:7}").append(symbols + "\n", _STYLES[name])
        text.append("reward ")
        for _, reward, _ in ticks:
            text.append("- +"[reward + 1], _STYLES.get(f"{reward:+}"))
        return text

    def _conversation(self) -> Text:
        """A line for each stretch of speech. A reward or a pause ends a stretch."""
        lines: list[tuple[str, bytearray]] = []
        speaking: dict[str, bytearray] = {}
        for heard, reward, said in self._recent:
            if reward:
                lines.append((f"{reward:+}", bytearray()))
                speaking.clear()
            for name, symbol in (("hears", heard), ("says", said)):
                if name not in speaking and symbol != 32:
                    speaking[name] = bytearray()
                    lines.append((name, speaking[name]))
                if name in speaking:
                    speaking[name].append(symbol)
                    if speaking[name].endswith(b" " * PAUSE):
                        del speaking[name]
        return Text("\n").join(
            Text(f"{name:6}{printable(decode(words).strip())}", _STYLES[name]) for name, words in lines[-_LINES:]
        )


def _map(world: World | None) -> Text:
    if world is None:
        return Text("no map in this question", "dim")
    (x, y), offsets = world.position, range(-_RADIUS, _RADIUS + 1)
    cells = {cell: "#" if thing in world.fixed else thing[:1] for cell, thing in world.objects.items()}
    cells[world.position] = _ARROWS[world.facing]
    rows = [" ".join(cells.get((x + east, y + south), ".") for east in offsets) for south in offsets]
    rows.append(f"at {x}, {y} facing {world.facing}")
    for label, inventory in (("carries", world.carried), ("gave", world.given)):
        rows.append(f"{label} {', '.join(inventory.elements()) or 'nothing'}")
    return Text("\n".join(map(printable, rows)), no_wrap=True, overflow="ellipsis")


@contextmanager
def live(bits: bool, speed: float) -> Iterator[Watcher]:
    """A watcher that keeps a `Screen` drawn on standard error, and holds the course to `speed` ticks a second."""
    screen = Screen(bits)
    ticks_per_frame = max(1, round(speed * _FRAME))
    with Live(screen, console=Console(stderr=True), auto_refresh=False) as display:

        def watch(teacher: Teacher, symbol: int, reward: int, said: int) -> None:
            screen(teacher, symbol, reward, said)
            if screen.ticks % ticks_per_frame == 0:
                started = time.monotonic()
                display.refresh()
                time.sleep(max(0.0, ticks_per_frame / speed - (time.monotonic() - started)))

        yield watch
