"""The clock of every deadline. It stands still while kernels compile, so a first run does as much as a later one."""

import math
import time

_stopped_for = 0.0  # seconds in all, but for a stop that is going on
_stopped_at = math.inf


def now() -> float:
    return min(time.monotonic(), _stopped_at) - _stopped_for


def stop() -> None:
    global _stopped_at
    _stopped_at = time.monotonic()


def go_on() -> None:
    global _stopped_at, _stopped_for
    _stopped_for += time.monotonic() - _stopped_at
    _stopped_at = math.inf


def lag() -> float:
    """The seconds for which it has stood still."""
    return _stopped_for


def set_lag(seconds: float) -> None:
    """So that it agrees with the clock of another process."""
    global _stopped_for
    _stopped_for = seconds
