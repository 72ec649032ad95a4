"""What every gradient loop keeps: where it stands, its best weights, and a checkpoint of both."""

import logging
import time
from collections.abc import Callable
from functools import cached_property

from torch import Tensor, nn

from ritornel.training import checkpoint
from ritornel.training.job import Job
from ritornel.training.optimiser import RowAdam

_CHECKPOINT_EVERY = 15.0  # seconds
_log = logging.getLogger("ritornel")


def weights_of(module: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in module.state_dict().items()}


class Keeper:
    """It resumes, if the job asks. `name` gives a digest of all that decides the run's outcome."""

    def __init__(self, module: nn.Module, optimiser: RowAdam, job: Job, name: Callable[[], str]) -> None:
        self._module, self._optimiser, self._path, self._naming = module, optimiser, job.checkpoint, name
        self.standing, self.best, self._saved = checkpoint.Standing(), weights_of(module), time.monotonic()
        if job.resume and self._path is not None:
            if self._path.exists():
                self.standing = checkpoint.load(self._path, self._name, self._tensors())
                optimiser.steps = self.standing.adam_steps
                _log.info(f"Resuming after {self.standing.updates:,} updates.")
            else:
                _log.info(f"There is no checkpoint {self._path}; starting from the beginning.")

    @cached_property
    def _name(self) -> str:
        return self._naming()

    def keep_as_best(self) -> None:
        self.best = weights_of(self._module)

    def restore_best(self) -> None:
        self._module.load_state_dict(self.best)

    def recover(self) -> None:
        _log.warning("The loss was not finite; going back to the best weights, at a lower rate.")
        self.restore_best()

    def save_if_due(self) -> None:
        if self._path is not None and time.monotonic() - self._saved >= _CHECKPOINT_EVERY:
            self.standing.adam_steps = self._optimiser.steps
            checkpoint.save(self._path, self._name, self.standing, self._tensors())
            self._saved = time.monotonic()

    def _tensors(self) -> dict[str, Tensor]:
        return checkpoint.run_tensors(self._module, self.best, self._optimiser)
