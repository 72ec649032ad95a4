"""How readers say what is wrong with a file."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from ritornel.errors import InputError


def warn(cause: str, source: object = None, row: int | None = None) -> None:
    logging.getLogger("ritornel").warning(InputError(cause, source, row))


@contextmanager
def located(source: str, row: int | None = None) -> Iterator[None]:
    """Adds the place to an error that has only a cause."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error), source, row) from None


@contextmanager
def unreadable(kind: str, source: str) -> Iterator[None]:
    """For a library's reader: a damaged file fails in one or another of its layers, each in its own way."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"not a readable {kind} ({' '.join(str(error).split())[:160]})", source) from None


@contextmanager
def skippable(what: str, skip: bool, among: int) -> Iterator[None]:
    """For one file or tune `among` so many. An error in it is skipped, or says how it could be."""
    try:
        yield
    except InputError as error:
        if not skip:
            hinted = among == 1 or "--skip-bad" in str(error)
            raise error if hinted else InputError(f"{error}; --skip-bad goes on without this {what}") from None
        warn(f"skipped a {what}: {error}")
