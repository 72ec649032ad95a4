"""What the timed benchmarks share: whole programs, timed from outside, with their peak memory."""

import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass
class Finished:
    lines: list[tuple[float, str]]  # standard output and error, each line with the seconds since the start
    seconds: float
    megabytes: float
    processor_seconds: float
    status: int

    def find(self, pattern: str) -> list[tuple[float, float]]:
        """When each number that the pattern's group matches was printed, and its value."""
        found = [(when, re.findall(pattern, line)) for when, line in self.lines]
        return [(when, float(number.replace(",", ""))) for when, numbers in found for number in numbers]

    def last(self, pattern: str) -> float:
        return self.find(pattern)[-1][1]


def run(
    *command: object,
    threads: int = 1,
    folder: Path | None = None,
    until: str | None = None,
    piped: Path | None = None,
    may_fail: bool = False,
) -> Finished:
    """Run a program to its end, or stop it at the first line that matches `until`. `piped` is its standard input.

    A failure ends the benchmark, unless the program `may_fail`.
    """
    pools = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads))
    started, lines, stopped = time.monotonic(), [], False
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with (
        Path(piped or os.devnull).open("rb") as given,
        subprocess.Popen(list(map(str, command)), stdin=given, cwd=folder, env=os.environ | pools, **pipes) as process,
    ):
        for raw in process.stdout:
            line = raw.rstrip().rpartition(b"\r")[2].decode(errors="replace")  # what a terminal would be left showing
            lines.append((time.monotonic() - started, line))
            if stopped := bool(until and re.search(until, line)):
                process.kill()
                break
        _, status, usage = os.wait4(process.pid, 0)
    if status and not stopped and not may_fail:
        sys.exit(f"{' '.join(map(str, command))} failed:\n" + "\n".join(line for _, line in lines[-10:]))
    seconds = time.monotonic() - started
    megabytes = usage.ru_maxrss * _RSS_UNIT / 1e6
    return Finished(lines, seconds, megabytes, usage.ru_utime + usage.ru_stime, os.waitstatus_to_exitcode(status))


def ritornel(*arguments: object, threads: int = 1, piped: Path | None = None) -> Finished:
    return run(sys.executable, "-m", "ritornel", *arguments, "--threads", threads, threads=threads, piped=piped)


def settings(**values: object) -> list[str]:
    return [f"--set={name}={value}" for name, value in values.items()]
