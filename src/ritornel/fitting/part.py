"""One model that is still to be fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ritornel.core.family import Structure
from ritornel.core.predictor import Storable
from ritornel.fitting.job import Job


@dataclass(frozen=True)
class Part:
    structure: Structure
    settings: Mapping[str, Any] = field(default_factory=dict)
    init: Storable | None = None

    def on(self, job: Job) -> Job:
        return replace(job, structure=self.structure, settings=dict(self.settings), init=self.init)

    def fit(self, job: Job) -> Storable:
        job.report |= self.structure.parts
        return self.structure.family.module("fit").fit(self.on(job))
