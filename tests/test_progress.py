"""Progress is one line on a terminal, which leaves no trace, and is nothing anywhere else."""

import io
import sys
import threading

import pytest

from ritornel import progress
from ritornel.data.decoding import open_binary
from ritornel.progress import Stage, described


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.drawn = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        count = super().write(text)
        if text.startswith("\r") and text.strip():
            self.drawn.set()
        return count

    def screen(self):
        """The lines that are left, once each carriage return has had its effect."""
        lines = []
        for written in self.getvalue().split("\n"):
            line = ""
            for piece in written.split("\r"):
                line = piece + line[len(piece) :]
            lines.append(line.rstrip())
        return lines


@pytest.fixture
def attach(monkeypatch):
    """Pytest replaces the streams between a fixture and its test, so the test itself calls this."""

    def attached():
        terminal = Terminal()
        monkeypatch.setattr(progress, "_DELAY", 0)
        monkeypatch.setattr(progress, "_INTERVAL", 0.001)
        monkeypatch.setattr(sys, "stderr", terminal)
        monkeypatch.setattr(sys, "stdout", terminal)
        return terminal

    return attached


def test_the_line_makes_way_for_other_text_and_leaves_no_trace(attach):
    terminal = attach()
    with progress.shown(), progress.stage("a long title"):
        for stream in sys.stdout, sys.stderr:
            assert terminal.drawn.wait(30)
            print("row", file=stream)
            terminal.drawn.clear()
        assert terminal.drawn.wait(30)
    assert "a long title" in terminal.getvalue()
    assert terminal.screen() == ["row", "row", ""]
    assert sys.stdout is sys.stderr is terminal


def test_nothing_is_drawn_over_a_prompt_or_while_hidden(attach):
    terminal = attach()
    with progress.shown():
        with progress.hidden(), progress.stage("waiting"):
            assert not terminal.drawn.wait(0.05)
        print("name? ", end="")
        with progress.stage("working"):
            assert not terminal.drawn.wait(0.05)


def test_without_a_terminal_there_is_no_thread():
    before = threading.active_count()
    with progress.shown(), progress.stage("work"):
        assert not progress.is_shown()
        assert threading.active_count() <= before


def test_the_place_in_a_file_is_its_share(attach, tmp_path):
    attach()
    path = tmp_path / "lines.txt"
    path.write_text("a b\n" * 100_000)
    with progress.shown(), open_binary(path) as stream:
        stream.read(200_000)
        assert progress._stages[-1].title == "lines.txt"
        assert progress._stages[-1].share() == pytest.approx(0.5, abs=0.05)


def test_items_are_counted_as_they_are_finished():
    shares = [progress._stages[-1].share() for _ in progress.counted("abcd", 4, "files")]
    assert shares == [0, 0.25, 0.5, 0.75]


def test_the_words():
    stages = [Stage("check", started=0), Stage("today.csv", lambda: 0.25, started=10)]
    assert described(stages, 40, 80) == "check: today.csv  [####............] 25%  40 s, about 1 min 30 s left"
    assert described(stages, 40, 64) == "today.csv  [####............] 25%  40 s, about 1 min 30 s left"


def test_a_name_neither_wraps_nor_commands_the_terminal():
    line = described([Stage("\x1b[2J" + "記録" * 50, started=0)], 3, 40)
    assert line == "\\x1b[2J" + "記録" * 7 + "  3 s"
