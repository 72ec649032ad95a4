"""What `auto` keeps: a machine, the network, or the network guided by the machine. `--search` chooses the same way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ritornel.core.family import Structure, families
from ritornel.core.predictor import Storable
from ritornel.fitting.job import INTERRUPTED, Job
from ritornel.fitting.trial import Entry, Trial, simplest
from ritornel.models.mixture.fit import guided
from ritornel.models.mixture.predictor import Mixture

_PROBE = Structure("ppm")  # it counts in a moment, and notices both contexts and repeats
_TELLING = 2_000  # held-out symbols; with fewer, only an evident rule is believed


@dataclass(frozen=True)
class Part:
    """One model to be fitted."""

    structure: Structure
    settings: Mapping[str, Any] = field(default_factory=dict)
    init: Storable | None = None

    def on(self, job: Job) -> Job:
        return replace(job, structure=self.structure, settings=dict(self.settings), init=self.init)

    def promising(self, job: Job) -> bool:
        return bool(self.structure.family.module("fit").promising(job))

    def fit(self, job: Job) -> Storable:
        job.report |= self.structure.parts
        return self.structure.family.module("fit").fit(self.on(job))


class Candidate(NamedTuple):
    parts: tuple[Part, ...]  # one, or a rule and the model that it guides
    entry: Entry
    report: dict[str, Any]

    def row(self) -> dict[str, Any]:
        entry, name = self.entry, ", guided by ".join(part.structure.flags for part in self.parts[::-1])
        hidden = float(entry.renamed_bits.mean()) if entry.weight else 0.0
        return {"structure": name, "bits": float(entry.bits.mean()), "hidden_bits": hidden, "loss": entry.loss}


def inherited(job: Job) -> list[Part]:
    """What goes on from `job.init`. A rule that `auto` once kept gives only its vocabulary to another family."""
    held = job.init.stored if isinstance(job.init, Mixture) and job.init.guided else [job.init]
    rule, own = proposer(job.structure), Part(job.structure, job.settings, held[-1])
    if held[0] is None or not held[0].proposed:
        return [own]
    if job.structure == rule or (_unnamed(job) and len(held) == 1):
        return [Part(rule, job.settings, held[0])]
    return [Part(rule, init=held[0]), own] if _unnamed(job) else [own if len(held) > 1 else replace(own, init=None)]


def proposer(structure: Structure) -> Structure:
    """What `auto` asks for a rule."""
    model = next(name for family in families() if family.proposes for name in family.models)
    return Structure(model, labelled=structure.labelled, melodic=structure.melodic)


def _unnamed(job: Job) -> bool:
    return not job.settings and job.structure == Structure(labelled=job.structure.labelled)


def fit(job: Job) -> Storable:
    """Where the user named no part and no setting, a rule is looked for first."""
    own, asked = Part(job.structure), Part(proposer(job.structure))
    begun = job.resume and job.checkpoint and job.checkpoint.exists()
    if job.init or begun or not (_unnamed(job) and asked.promising(job)):
        return assembled(job, inherited(job), job.init)
    trial, rule = proposal(Trial.of(job).smaller(), asked, 0.3)
    if rule is None:
        return own.fit(job)
    if job.structure.labelled:
        hopeful, complete = rule.entry.evident, rule.entry.bits.max() < 1
    else:  # a cheap model shows whether the rule is of use, and whether it leaves anything to learn
        probe, *both = (candidate.entry for candidate in entered(trial, Part(_PROBE), rule))
        hopeful = (rule.entry.evident or len(probe.bits) > _TELLING) and rule.entry.beats(probe)
        hopeful |= any(not probe.beats(entry) for entry in both)
        complete = bool(both) and not any(entry.beats(rule.entry) for entry in (probe, *both))
    if not hopeful:
        return own.fit(job)
    if complete:
        return finished(job, [rule])
    rivals = entered(replace(trial, job=trial.job.stage(share=0.3)), own, rule)
    if rivals[0].report.get("stopped") == INTERRUPTED:
        job.report |= rivals[0].report
        return rivals[0].entry.predictor
    return finished(job, ranked([*rivals, rule]))


def proposal(trial: Trial, part: Part, share: float) -> tuple[Trial, Candidate | None]:
    """The trial comes back as suits the rule, which knows best what is a name and what is damage."""
    job = replace(part.on(trial.job.stage(share=share)), report=part.structure.parts)
    judged, entry = part.structure.family.module("fit").propose(replace(trial, job=job, names=()))
    if entry and entry.evident and (found := entry.predictor).ruled and not found.labels:
        # What it guides keeps no room for breaks where none are held out. On equal terms, neither does the rule.
        entry = replace(judged.judge(guided(found, found, judged.held)), predictor=found)
    rule = entry and Candidate((replace(part, init=entry.predictor),), entry, job.report)
    return replace(judged, job=trial.job), rule


def entered(trial: Trial, part: Part, rule: Candidate | None) -> list[Candidate]:
    """A model fitted on the trial's data: alone, and under the rule if that is evident and forbids anything."""
    job = replace(trial.job, report={})
    found = [Candidate((part,), trial.judge(predictor := part.fit(job)), job.report)]
    if rule and rule.entry.evident and rule.entry.predictor.ruled and not predictor.labels:
        both = guided(rule.entry.predictor, predictor, trial.held)
        found.append(Candidate((*rule.parts, part), trial.judge(both), job.report))
    return found


def ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    """By their losses; but a rule, which can be read, comes first unless it is beaten."""
    order = sorted(candidates, key=lambda candidate: candidate.entry.loss)
    preferred = sorted(order, key=lambda candidate: not candidate.parts[-1].structure.family.proposes)
    first = preferred[simplest([each.entry for each in preferred])]
    return [first, *(each for each in order if each is not first)]


def finished(job: Job, ranking: Sequence[Candidate]) -> Storable:
    """The first, fitted on all the data."""
    first = ranking[0]
    predictor = assembled(job, first.parts, first.entry.predictor)
    job.report["search"] = [candidate.row() for candidate in ranking]
    if len(first.parts) > 1 and job.validation is None:
        job.report["valid_bits"] = float(first.entry.bits.mean())
    return predictor


def assembled(job: Job, parts: Sequence[Part], earlier: Storable | None) -> Storable:
    """Two parts are mixed as they were in `earlier`."""
    if len(parts) == 1:
        return parts[0].fit(job)
    assert isinstance(earlier, Mixture)
    members = [parts[0].fit(replace(job.stage(share=0.3), report={})), parts[1].fit(job.stage("guided"))]
    job.report.pop("valid_bits", None)  # the second's own
    return Mixture(job.vocabulary, members, earlier.weights, guided=True)
