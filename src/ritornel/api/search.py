"""`train --search`: race the structures that the user left open, and then the combinations of the best ones' parts.

The rule comes first, and every entrant is restricted by it.
"""

import itertools
import logging
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ritornel import clock
from ritornel.core.family import Structure, families
from ritornel.core.predictor import Storable
from ritornel.core.rule import Rule
from ritornel.errors import InputError
from ritornel.fitting.job import INTERRUPTED, Job
from ritornel.fitting.part import Part
from ritornel.fitting.runner import run_jobs
from ritornel.fitting.trial import Entry, Trial, simplest
from ritornel.rules.chooser import find_rule
from ritornel.rules.fit import reported
from ritornel.rules.predictors import with_predictor
from ritornel.rules.restricting import restricted, trial_under

_COMBINED = 3  # how many of the best give their parts
_FEWEST_LINES = 10
_LEAST_SECONDS = 1.5  # for an entrant; in less it shows nothing, so the later ones are left out instead
# Each stage's share of the time that is left when it begins. What the race leaves is for saving the model.
_RACE, _RULE, _FIRST_ROUND, _SECOND_ROUND, _REFIT = 0.92, 0.2, 0.55, 0.4, 0.85
_log = logging.getLogger("ritornel")


class Candidate(NamedTuple):
    part: Part
    entry: Entry
    report: dict[str, Any]

    def row(self) -> dict[str, Any]:
        return self.entry.row(self.part.structure.flags)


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
        structures = (each.part.structure for each in sorted(field, key=lambda candidate: candidate.entry.loss))
        best = [structure.parts for structure in structures if structure.family.relations][:_COMBINED]
        values = {option: dict.fromkeys(parts[option] for parts in best) for option in self.structure.parts}
        return self._parts(dict(zip(values, chosen, strict=True)) for chosen in itertools.product(*values.values()))

    def _rule(self, job: Job) -> Rule:
        for part in filter(_is_plain, self.entrants):
            search = replace(job.stage(share=_RULE), settings=dict(part.settings))
            for rule in _run(find_rule, [{"job": search}], job):
                return reported(job, rule)
        return Rule([])

    def fit(self, job: Job) -> Storable:
        if len(job.training) < _FEWEST_LINES and job.validation is None and not job.reading.continuous:
            raise InputError("--search holds out whole lines, and needs ten or more, or else --valid")
        job = replace(job.stage(share=_RACE), checkpoint=None)
        rule = self._rule(job)
        trial = trial_under(rule, Trial.of(job)) if rule.laws else Trial.of(job).renaming()
        entrants = [part for part in self.entrants if rule.laws or not _is_plain(part)]
        entrants.sort(key=_is_plain, reverse=True)
        field = _round(trial, entrants, rule, job, _FIRST_ROUND)
        combinations = [part for part in self._combinations(field) if part not in entrants]
        field += _round(trial, combinations, rule, job, _SECOND_ROUND)
        ranking = _ranked(field or [_entered(trial, (entrants or self.entrants)[0], rule)])
        for place, row in enumerate(map(Candidate.row, ranking), 1):
            with_hidden = f", {row['hidden_bits']:.3f} with symbols hidden" if row["hidden_bits"] else ""
            _log.info(f"{place}. {row['structure']}: {row['bits']:.3f} bits held out{with_hidden}")

        part, entry, report = ranking[0]
        predictor = entry.predictor
        refits = [{"job": job.stage(share=_REFIT), "part": part, "rule": rule}] if job.validation is None else []
        for whole, account in _run(_fitted, refits, job):
            # It has now seen the held-out data, so this can only catch a run that went wrong or was cut short.
            if not entry.beats(trial.judge(whole)):
                predictor, report = whole, account
        job.report |= report | {"search": [candidate.row() for candidate in ranking]}
        return predictor


def _is_plain(part: Part) -> bool:
    return part.structure.model == "machine"


def _ranked(candidates: list[Candidate]) -> list[Candidate]:
    """By their losses; but the rule's own counts, which can be read, come first unless they are beaten."""
    order = sorted(candidates, key=lambda candidate: candidate.entry.loss)
    preferred = sorted(order, key=lambda candidate: not _is_plain(candidate.part))
    first = preferred[simplest([each.entry for each in preferred])]
    return [first, *(each for each in order if each is not first)]


def _run(function: Any, calls: list[dict[str, Any]], job: Job, threads: int = 0) -> list[Any]:
    """No results if the time is up. `threads` are those of each call; by default all."""
    if job.out_of_time():
        return []
    threads = threads or job.threads
    return run_jobs(function, calls, workers=job.threads // threads, threads=threads, what="steps")


def _round(trial: Trial, parts: list[Part], rule: Rule, job: Job, share: float) -> list[Candidate]:
    trial = replace(trial, job=replace(trial.job, threads=1, checkpoint=None, deadline=job.stage(share=share).deadline))
    turns = max(1, math.ceil(len(parts) / job.threads))
    seconds = max(_LEAST_SECONDS, (trial.job.deadline - clock.now()) / turns)
    calls = [{"trial": trial, "part": part, "rule": rule, "seconds": seconds} for part in parts]
    return [candidate for candidate in _run(_enter, calls, job, threads=1) if candidate is not None]


def _enter(trial: Trial, part: Part, rule: Rule, seconds: float) -> Candidate | None:
    if trial.job.out_of_time():
        return None
    part.structure.family.module("fit")  # its imports are not its own time
    candidate = _entered(replace(trial, job=replace(trial.job, deadline=clock.now() + seconds)), part, rule)
    if candidate.report.get("stopped") == INTERRUPTED:
        raise KeyboardInterrupt
    return candidate


def _entered(trial: Trial, part: Part, rule: Rule) -> Candidate:
    predictor, report = _fitted(replace(trial.job, report={}), part, rule)
    return Candidate(part, trial.judge(predictor), report)


def _fitted(job: Job, part: Part, rule: Rule) -> tuple[Storable, dict[str, Any]]:
    if _is_plain(part):
        return with_predictor(job, rule, network=None), job.report
    return restricted(rule, part.fit(job), job.training), job.report
