"""Writing files so that nothing is lost: neither the old file to a failure, nor an input to an output."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from ritornel.errors import InputError

AnyPath = str | os.PathLike[str]
Identity = tuple[int, int]  # a file's device and inode, which no link or spelling changes


class PathText(str):
    """A path as it was typed. Other strings in a list may be values."""


@dataclass
class _Ledger:
    """What one command has touched."""

    inputs: set[Identity] = field(default_factory=set)
    outputs: dict[Identity | None, AnyPath] = field(default_factory=dict)
    new_folders: list[Path] = field(default_factory=list)  # each after its parent


_ledger: ContextVar[_Ledger] = ContextVar("ledger")


@contextmanager
def guarded() -> Iterator[None]:
    """Run a command in here: no output may then replace an input, and a failure leaves no new, empty folder."""
    token = _ledger.set(ledger := _Ledger())
    try:
        yield
    except BaseException:
        for folder in reversed(ledger.new_folders):
            with suppress(OSError):
                folder.rmdir()
        raise
    finally:
        _ledger.reset(token)


def _identity(path: AnyPath | int) -> Identity | None:
    """None for what cannot be lost: a device, a pipe, or nothing at all."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG((status := os.stat(path)).st_mode):  # noqa: PTH116
            return status.st_dev, status.st_ino
    return None


def check_input(path: AnyPath) -> None:
    """Every reader declares its file here, before it reads. `-` is standard input, which may be a file too."""
    if (ledger := _ledger.get(None)) and (identity := _identity(0 if path == "-" else path)):
        ledger.inputs.add(identity)
        if identity in ledger.outputs:
            _check_unread(ledger.outputs[identity])


def is_output(path: AnyPath) -> bool:
    """Whether the running command is to replace this file."""
    return _identity(path) in _ledger.get(_Ledger()).outputs


def _check_unread(output: AnyPath) -> None:
    if _identity(output) in _ledger.get(_Ledger()).inputs:
        raise InputError("is an input too, and would be lost; name another output", output)


def check_apart(*outputs: AnyPath | None) -> None:
    """Refuse two outputs in one place, where the second would replace the first."""
    places = set()
    for path in filter(None, outputs):
        if (place := os.path.normcase(os.path.realpath(path))) in places:
            raise InputError("is named twice in this command, and would be overwritten", path)
        places.add(place)


def make_folder(folder: Path) -> None:
    """Make `folder` and its parents, unless they exist."""
    try:
        _ledger.get(_Ledger()).new_folders += [path for path in (*folder.parents[::-1], folder) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be used as a folder: {error.strerror}", folder) from None


@contextmanager
def _draft_for(path: AnyPath) -> Iterator[tuple[Path, Path]]:
    """Yield the file that `path` leads to and an empty draft beside it. A device or a pipe is its own draft."""
    target = Path(path)
    try:
        if target.is_dir():
            raise InputError("is a folder; name a file to write", path)
        if target.exists() and not target.is_file():
            yield target, target
            return
        target = Path(os.path.realpath(target))
        # The suffix stays last, because libraries choose a format by it.
        draft = target.with_name(f".ritornel-{secrets.token_hex(4)}{Path(path).suffix[:20]}")
        try:
            draft.touch(exist_ok=False)
            yield target, draft
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:  # the reader has seen enough, which is no mistake
        raise
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}", path) from None


def check_writable(path: AnyPath) -> None:
    """Fail now, before any long work, if `path` could not be written later. From now on it may not be read."""
    _ledger.get(_Ledger()).outputs[_identity(path)] = path
    _check_unread(path)
    with _draft_for(path) as (target, draft):
        if draft != target:
            draft.write_bytes(b"\0")  # a full disk still has room for an empty file


@contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Yield a draft to write; it takes the place of `path` only once it is complete and on the disk."""
    with _draft_for(path) as (target, draft):
        mode = (target if target.exists() else draft).stat().st_mode
        yield draft
        if draft != target:
            _check_unread(path)
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.chmod(mode)
            draft.replace(target)


def write_live(path: AnyPath, pieces: Iterable[bytes]) -> None:
    """Write in place, so that others can read each piece as it comes. The file never ends in part of a piece.

    An old file makes way only for the first piece, and comes back after a refusal or a full disk. Ctrl-C and `kill` are
    how a live output is finished, so they leave what has been written.
    """
    pieces = iter(pieces)
    first = next(pieces, None)
    with _draft_for(path) as (target, aside):
        if first is None:
            if not target.exists():
                target.touch()
            return
        if aside == target:
            with target.open("wb") as device:
                for piece in chain([first], pieces):
                    device.write(piece)
                    device.flush()
            return
        _check_unread(path)
        replaces = target.exists() and target.stat().st_size > 0
        if not replaces:
            _append_whole(target, chain([first], pieces))
            return
        mode = target.stat().st_mode
        try:
            target.replace(aside)
            target.touch(mode)
            target.chmod(mode)
            _append_whole(target, chain([first], pieces))
        except BaseException as error:
            begun = target.exists() and target.stat().st_size > 0
            if aside.stat().st_size and (isinstance(error, Exception) or not begun):
                aside.replace(target)
            raise


def _append_whole(path: Path, pieces: Iterable[bytes]) -> None:
    with path.open("ab", buffering=0) as file:
        for piece in pieces:
            size = file.tell()
            try:
                written = 0
                while written < len(piece):
                    written += file.write(piece[written:])
            except BaseException:
                file.truncate(size)
                raise
