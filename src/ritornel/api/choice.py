"""What is fitted. Where the user named no part and no setting, that is a rule and the predictor that suits it."""

from dataclasses import replace

from ritornel.core.family import Structure
from ritornel.core.predictor import Storable
from ritornel.fitting.job import Job
from ritornel.fitting.part import Part
from ritornel.rules.fit import fit_with_rule, unruled


def seeks_a_rule(job: Job) -> bool:
    """A model without a rule goes on from `--init` as it is."""
    is_unnamed = not job.settings and job.structure == Structure(labelled=job.structure.labelled)
    return is_unnamed and (job.init is None or job.init.rule is not None or job.init.counts_only)


def named_part(job: Job) -> Part:
    """What the user named. Counts give only their vocabulary to a model of another kind."""
    if job.init is None or job.structure.model == "machine":
        return Part(job.structure, job.settings, job.init)
    predictor = unruled(job.init)
    return Part(job.structure, job.settings, None if predictor.counts_only else predictor)


def fit(job: Job) -> Storable:
    if not seeks_a_rule(job):
        return named_part(job).fit(job)
    guided = job.stage("guided").checkpoint  # where format version 2 kept a network that a rule restricted
    if job.resume and guided is not None and guided.exists():
        job = replace(job, checkpoint=guided)
    return fit_with_rule(job, Part(job.structure))
