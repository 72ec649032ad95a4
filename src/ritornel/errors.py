"""The one kind of error that is the user's to mend, and helpers that word it."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType

_LONGEST_CAUSE = 2000  # characters


class InputError(ValueError):
    """A mistake in the call or the input: its `cause`, and the `source` and `line` (from 1) where it lies.

    The command line prints it as one line and exits with status 2.
    """

    def __init__(self, cause: str, source: object = None, line: int | None = None) -> None:
        place = "" if source is None else f"{source}: " if line is None else f"{source}, line {line}: "
        if len(cause) > _LONGEST_CAUSE:  # it quotes something huge; what to do about it comes last
            cause = f"{cause[: _LONGEST_CAUSE // 2]} ... {cause[-_LONGEST_CAUSE // 2 :]}"
        super().__init__(place + cause)


def unknown_name(what: str, name: str, choices: Iterable[str], source: object = None) -> InputError:
    """An error for a name that is not among `choices`; it suggests the nearest, or else lists them."""
    known, text = list(choices), str(name)  # a config may hold any type where a name belongs
    nearest = difflib.get_close_matches(text, known, n=1) or difflib.get_close_matches(text.lower(), known, n=1)
    listed = ", ".join(known[:40]) + (", ..." if len(known) > 40 else "")
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from: {listed}"
    return InputError(f"unknown {what} {name!r}; {hint}", source)


def require_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(f"this needs {module}; in Ritornel's folder, run: pip install '.[{extra}]'") from None
