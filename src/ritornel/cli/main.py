"""The table of commands, and the one place that turns errors into messages and exit statuses."""

import errno
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Annotated

import typer

import ritornel
from ritornel import progress
from ritornel.cli.command import Command, Group, with_groups
from ritornel.data import layout
from ritornel.errors import InputError
from ritornel.files import guarded
from ritornel.terminal import printable

# Each is a function, or a Typer application with commands of its own.
COMMANDS = {
    "train": "ritornel.cli.train:train",
    "explain": "ritornel.cli.explain:explain",
    "check": "ritornel.cli.check:check",
    "score": "ritornel.cli.score:score",
    "evaluate": "ritornel.cli.score:evaluate",
    "predict": "ritornel.cli.predict:predict",
    "generate": "ritornel.cli.predict:generate",
    "classify": "ritornel.cli.score:classify",
    "apply": "ritornel.cli.apply:apply",
    "crossval": "ritornel.cli.crossval:crossval",
    "mix": "ritornel.cli.mix:mix",
    "rescore": "ritornel.cli.rescore:rescore",
    "convert": "ritornel.cli.convert:convert",
    "task": "ritornel.cli.task:app",
    "sweep": "ritornel.cli.sweep:sweep",
    "reproduce": "ritornel.cli.reproduce:reproduce",
    "report": "ritornel.cli.report:report",
    "school": "ritornel.cli.school:app",
    "info": "ritornel.cli.train:info",
    "demo": "ritornel.cli.demo:demo",
}
_CONVERSATIONS = "play", "teach", "--watch"  # in the school, these have the terminal to themselves
_CLOSED_ON_WINDOWS = "win32", errno.EINVAL, None


def _version(asked: bool) -> None:
    if asked:
        print(ritornel.__version__)
        raise typer.Exit


def _root(
    _: Annotated[bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")] = False,
) -> None:
    """Small sequence models that learn rules, and give a probability for every symbol."""


def application(names: Sequence[str] = tuple(COMMANDS)) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, callback=_root, cls=Group)
    for name in names:
        command = resolve_name(COMMANDS[name])
        if isinstance(command, typer.Typer):
            for part in command.registered_commands:
                part.cls, part.callback = Command, part.callback and with_groups(part.callback)
            app.add_typer(command, name=name, cls=Group)
        else:
            app.command(name, cls=Command)(with_groups(command))
    return app


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + printable(record.getMessage()), file=sys.stderr)


def _fail(message: str, status: int) -> int:
    print(f"ritornel: {printable(message)}", file=sys.stderr)
    return status


@contextmanager
def _with_progress(arguments: Sequence[str]) -> Iterator[None]:
    name = arguments[0] if arguments else ""
    converses = name == "school" and any(word in arguments for word in _CONVERSATIONS)
    with progress.shown(name in COMMANDS and not converses), progress.stage(name):
        yield


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status: 0 done, 2 a mistake in the call or the input, 1 anything else."""
    logger, handler = logging.getLogger("ritornel"), _Messages()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        app = application(arguments[:1]) if arguments and arguments[0] in COMMANDS else application()
        with guarded(), layout.remembering(), _with_progress(arguments):
            status = app(list(arguments) or ["--help"], "ritornel", standalone_mode=False) or 0
        sys.stdout.flush()
        return _fail("interrupted", 1) if status == 130 else status
    except InputError as error:
        return _fail(str(error), 2)
    except (KeyboardInterrupt, typer.Abort):
        return _fail("interrupted", 1)
    except typer.TyperException as error:
        return _fail(" ".join(error.format_message().split()), error.exit_code)
    except ModuleNotFoundError as error:
        if error.name != "torch":
            raise
        return _fail("this needs PyTorch, which is not installed; in Ritornel's folder, run: pip install .", 2)
    except MemoryError:
        return _fail("out of memory", 1)
    except OSError as error:
        # The reader has seen enough, as `head` does. Windows reports that as an invalid argument.
        closed = error.errno == errno.EPIPE or (sys.platform, error.errno, error.filename) == _CLOSED_ON_WINDOWS
        if not closed and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again at exit
        return 1 if closed else _fail(f"the output cannot be written: {error.strerror}", 1)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _stop_as_on_ctrl_c() -> None:
    """`kill` and a closed terminal then unwind the command too, which removes its drafts."""
    for name in "SIGTERM", "SIGHUP":
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is signal.SIG_DFL:  # not so under `nohup`
            signal.signal(number, signal.default_int_handler)


def main() -> None:
    """Run the command line on `sys.argv`, with whatever this program has registered, and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Tables are UTF-8 in any locale, and Windows must not change the line ends inside their cells.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # Importing PyTorch makes very many objects that last. Looking through them for garbage, again and again and once
    # more at exit, would take a second.
    gc.set_threshold(50_000, 50)
    _stop_as_on_ctrl_c()
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
