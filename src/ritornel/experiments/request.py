"""What the user asked `reproduce` for, and the way that an experiment runs its jobs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ritornel.errors import InputError, unknown_name
from ritornel.fitting.runner import run_jobs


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
        self, function: Callable[..., Any], jobs: Sequence[Mapping[str, Any]], *, threads: int = 1, **options: Any
    ) -> list[Any]:
        """`run_jobs`, kept in the output folder, with as many jobs at once as fit when each takes `threads`."""
        threads = min(threads, self.threads)
        workers = self.threads // threads
        return run_jobs(function, jobs, store=self.folder / "jobs", workers=workers, threads=threads, **options)
