"""Writing a file so that no failure can damage the one that it replaces."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ritornel.errors import InputError


@contextmanager
def _draft_for(path: str | os.PathLike[str]) -> Iterator[tuple[Path, Path]]:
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
        draft.touch(exist_ok=False)
        try:
            yield target, draft
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:  # the reader has seen enough, which is no mistake
        raise
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}", path) from None


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fail now, before any long work, if `path` could not be written later."""
    with _draft_for(path) as (target, draft):
        if draft != target:
            draft.write_bytes(b"\0")  # a full disk still has room for an empty file


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write; it takes the place of `path` only once it is complete and on the disk."""
    with _draft_for(path) as (target, draft):
        mode = (target if target.exists() else draft).stat().st_mode
        yield draft
        if draft != target:
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.chmod(mode)
            draft.replace(target)


def check_not_among(output: str | os.PathLike[str] | None, inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse to write a result over one of the files that it is made from."""
    for source in inputs:
        with suppress(OSError):
            if output is not None and Path(output).is_file() and Path(output).samefile(source):
                raise InputError("is an input too, and would be lost; name another output", output)
