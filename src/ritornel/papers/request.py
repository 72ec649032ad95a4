"""What the user asked `reproduce` for, and the way that an experiment runs its jobs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ritornel.errors import InputError, unknown_name
from ritornel.fitting.runner import run_jobs

Cell = TypeVar("Cell")
Result = TypeVar("Result")
Job = Mapping[str, object]

_STORED_PREFIX = "ritornel.experiments"  # part of the name of every stored result


@dataclass(frozen=True)
class Request:
    folder: Path
    data: Path | None = None
    full: bool = False
    only: tuple[str, ...] = ()
    threads: int = 1

    def select(self, rows: Iterable[str]) -> list[str]:
        """Those of `rows` that `--only` names; all of them if it was not given."""
        known = list(rows)
        for name in self.only:
            if name not in known:
                raise unknown_name("row", name, known)
        return [row for row in known if not self.only or row in self.only]

    def require_data(self, what: str) -> Path:
        if self.data is None:
            raise InputError(f"this needs --data: {what}")
        return self.data

    def refuse_data(self) -> None:
        if self.data is not None:
            raise InputError("this experiment generates its own data; leave out --data")

    def run(
        self, function: Callable[..., Result], jobs: Mapping[Cell, Sequence[Job]], *, threads: int = 1, **options: Any
    ) -> dict[Cell, list[Result]]:
        """The results of each cell's jobs, with as many jobs at once as fit when each takes `threads`.

        They are kept in the output folder under the names of the function and its file, which must not change.
        """
        threads, every = min(threads, self.threads), [job for own in jobs.values() for job in own]
        store, workers = self.folder / "jobs", self.threads // threads
        name = f"{_STORED_PREFIX}.{function.__module__.rpartition('.')[2]}.{function.__qualname__}"
        results = iter(run_jobs(function, every, store=store, name=name, workers=workers, threads=threads, **options))
        return {cell: [next(results) for _ in own] for cell, own in jobs.items()}
