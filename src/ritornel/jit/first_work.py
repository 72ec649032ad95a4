"""For a model that cannot know whether it is to score ten symbols or ten million."""

from contextlib import AbstractContextManager

from ritornel.jit.compile import interpreted

_MICROSECONDS = 200_000  # about what it takes to load kernels that are compiled already


class FirstWork:
    """A model runs its kernels as Python until that has cost as much as loading them."""

    def __init__(self) -> None:
        self._spent = 0

    def taking(self, microseconds: int) -> AbstractContextManager[None]:
        """Round a call that would take so long in Python."""
        self._spent += microseconds
        return interpreted(self._spent <= _MICROSECONDS)
