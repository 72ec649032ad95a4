"""`train --search`: race the structures that the user left open, and then the combinations of the best ones' parts."""

import itertools
import logging
import math
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ritornel.api.choice import Candidate, Part, entered, finished, proposal, ranked
from ritornel.core.family import Structure, families
from ritornel.core.predictor import Storable
from ritornel.errors import InputError
from ritornel.fitting.job import INTERRUPTED, Job
from ritornel.fitting.runner import Failure, run_jobs
from ritornel.fitting.trial import Trial

_COMBINED = 3  # how many of the best give their parts
_LEAST_SECONDS = 1.5  # for an entrant; in less it shows nothing, so the later ones are left out instead
_log = logging.getLogger("ritornel")


@dataclass(frozen=True)
class Race:
    structure: Structure
    fixed: Mapping[str, str]  # the parts that the user chose
    settings: Mapping[str, Any]

    def __post_init__(self) -> None:
        if not self.entrants:
            raise InputError("--search has nothing to try with these --model, --relations and --memory")
        for name in self.settings.keys() - {name for part in self.entrants for name in part.settings}:
            raise InputError(f"unknown setting {name!r}: none of the structures in the search takes it")

    @property
    def entrants(self) -> list[Part]:
        listed = (each for family in reversed(families()) for each in family.entrants)  # the quickest first
        return self._parts(each for each in listed if not (self.structure.melodic and "memory" in each))

    def _parts(self, listed: Iterable[Mapping[str, Any]]) -> list[Part]:
        """Those that can be built with the user's choices, each with the settings that it knows."""
        found = {}
        for parts in listed:
            with suppress(InputError):
                own = replace(self.structure, **{"model": "auto", "relations": "none", **parts, **self.fixed})
                known = own.family.module("fit").setting_names(own)
                found[own] = Part(own, {name: value for name, value in self.settings.items() if known.get(name)})
        return list(found.values())

    def _combinations(self, field: list[Candidate]) -> list[Part]:
        alone = (each.parts[0].structure for each in sorted(field, key=lambda c: c.entry.loss) if len(each.parts) == 1)
        best = [structure.parts for structure in alone if structure.family.relations][:_COMBINED]
        values = {option: dict.fromkeys(parts[option] for parts in best) for option in self.structure.parts}
        return self._parts(dict(zip(values, chosen, strict=True)) for chosen in itertools.product(*values.values()))

    def _rule(self, job: Job) -> tuple[Trial, Candidate | None]:
        """It comes first, because an evident one decides what is renamed, and guides the others."""
        trial = Trial.of(job).renaming()
        asked = [part for part in self.entrants if part.structure.family.proposes and part.promising(job)]
        for judged, rule in _run(
            proposal, [{"trial": trial, "part": p, "share": 0.2} for p in asked], job.stage(share=0.5)
        ):
            if rule:
                return (
                    (judged, rule)
                    if rule.entry.evident
                    else (trial, rule._replace(entry=trial.judge(rule.entry.predictor)))
                )
        return trial, None

    def fit(self, job: Job) -> Storable:
        """Whatever is still running at the deadline is dropped, since a kernel's compilation cannot be hurried."""
        if len(job.training) < 10 and job.validation is None and not job.reading.continuous:
            raise InputError("--search holds out whole lines, and needs ten or more, or else --valid")
        job = replace(job.stage(share=0.92), checkpoint=None)
        trial, rule = self._rule(job)
        others = [part for part in self.entrants if not part.structure.family.proposes]
        field = ([rule] if rule else []) + _round(trial, others, rule, job, 0.55)
        field += _round(trial, [part for part in self._combinations(field) if part not in others], rule, job, 0.4)
        ranking = ranked(field or entered(trial, self.entrants[0], None))
        for place, row in enumerate(map(Candidate.row, ranking), 1):
            with_hidden = f", {row['hidden_bits']:.3f} with symbols hidden" * bool(row["hidden_bits"])
            _log.info(f"{place}. {row['structure']}: {row['bits']:.3f} bits held out{with_hidden}")
        predictor, report = ranking[0].entry.predictor, ranking[0].report
        again = {"job": job.stage(share=0.85), "ranking": ranking[:1]}
        for whole, account in _run(_finish, [again] * (job.validation is None), job):
            # It has now seen the held-out data, so this can only catch a run that went wrong or was cut short.
            if not ranking[0].entry.beats(trial.judge(whole)):
                predictor, report = whole, account
        job.report |= report | {"search": [candidate.row() for candidate in ranking]}
        return predictor


def _run(function: Any, calls: list[dict[str, Any]], job: Job, threads: int = 0) -> list[Any]:
    """The results that came in time. `threads` are those of each call; by default all."""
    threads, calls = threads or job.threads, calls * (not job.out_of_time())
    workers = job.threads if job.deadline < math.inf else job.threads // threads
    results = run_jobs(function, calls, workers=workers, threads=threads, deadline=job.deadline, what="steps")
    return [result for result in results if not isinstance(result, Failure)]


def _round(trial: Trial, parts: list[Part], rule: Candidate | None, job: Job, share: float) -> list[Candidate]:
    trial = replace(trial, job=replace(trial.job, threads=1, checkpoint=None, deadline=job.stage(share=share).deadline))
    seconds = max(_LEAST_SECONDS, (trial.job.deadline - time.monotonic()) / math.ceil(len(parts) / job.threads or 1))
    calls = [{"trial": trial, "part": part, "rule": rule, "seconds": seconds} for part in parts]
    return [candidate for found in _run(_enter, calls, job, threads=1) for candidate in found]


def _enter(trial: Trial, part: Part, rule: Candidate | None, seconds: float) -> list[Candidate]:
    if trial.job.out_of_time():
        return []
    part.structure.family.module("fit")  # its imports are not its own time
    found = entered(replace(trial, job=replace(trial.job, deadline=time.monotonic() + seconds)), part, rule)
    if found[0].report.get("stopped") == INTERRUPTED:
        raise KeyboardInterrupt
    return found


def _finish(job: Job, ranking: list[Candidate]) -> tuple[Storable, dict[str, Any]]:
    return finished(job, ranking), job.report
