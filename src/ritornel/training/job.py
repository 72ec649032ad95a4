"""What every training recipe is given."""

import math
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ritornel.data.corpus import Corpus
from ritornel.data.reading import Reading
from ritornel.data.vocabulary import Vocabulary
from ritornel.models.predictor import Storable
from ritornel.training.structure import Structure

INTERRUPTED = "interrupted"  # report["stopped"] after Ctrl-C


@dataclass
class Job:
    structure: Structure
    settings: dict[str, Any]  # as the user gave them; the recipe parses them over its own defaults
    training: Corpus
    validation: Corpus | None = None  # only if the user gave some
    reading: Reading = field(default_factory=Reading)
    seed: int = 0
    threads: int = 1
    device: str = "cpu"
    deadline: float = math.inf  # on the clock of time.monotonic
    init: Storable | None = None  # a trained model to start from; the recipe may change it
    checkpoint: Path | None = None
    resume: bool = False
    progress: bool = False  # whether to draw a progress bar
    # The recipe's account, stored in the model file: "settings" (all that it used, enough to repeat the run)
    # and, where they apply, "curve", "valid_bits", "symbols_per_second" and "stopped".
    report: dict[str, Any] = field(default_factory=dict)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.training.vocabulary

    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def split(self, share: float) -> tuple[Corpus, Corpus]:
        """Training and validation data: the user's, or else a seeded share held out."""
        if self.validation is not None:
            return self.training, self.validation
        return self.training.hold_out(share, np.random.default_rng([self.seed, 0]))
