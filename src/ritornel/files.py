"""Writing a file so that no failure can damage the one that it replaces."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ritornel.errors import InputError


def _create_beside(path: Path) -> Path:
    if path.is_dir():
        raise InputError("is a folder; name a file to write", path)
    # The suffix stays last, because libraries choose a format by it.
    draft = path.with_name(f".ritornel-{secrets.token_hex(4)}{path.suffix}")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None
    return draft


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file() and not path.is_dir()


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fail now, before any long work, if `path` could not be written later."""
    if not _is_device(Path(path)):
        _create_beside(Path(path)).unlink()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write; it takes the place of `path` only once it is complete and on the disk."""
    if _is_device(Path(path)):  # /dev/null or a pipe must be written to, never replaced
        yield Path(path)
        return
    target = Path(path).resolve() if Path(path).is_symlink() else Path(path)
    draft = _create_beside(target)
    try:
        mode = (target if target.exists() else draft).stat().st_mode
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.chmod(mode)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}", path) from None
    finally:
        draft.unlink(missing_ok=True)


def check_not_among(output: str | os.PathLike[str] | None, inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse to write a result over one of the files that it is made from."""
    for source in inputs:
        with suppress(OSError):
            if output is not None and Path(output).is_file() and Path(output).samefile(source):
                raise InputError("is an input too, and would be lost; name another output", output)
