"""The school as a Gymnasium environment. `import ritornel.school` registers it as `ritornel/School-v0`."""

import gymnasium
import numpy as np

from ritornel.errors import InputError
from ritornel.files import AnyPath
from ritornel.school.lessons import LessonChoices
from ritornel.school.measures import Measures, summarise
from ritornel.school.teacher import Course, Teacher, Ticks

_Info = dict[str, object]


class SchoolEnv(gymnasium.Env[np.int64, np.int64]):
    """A step is a tick, and an episode is a whole course. The observation is one symbol and `info` is always empty."""

    def __init__(
        self,
        lessons: LessonChoices = None,
        curriculum: str = "ordered",
        scramble: bool = False,
        fade: float | None = None,
        bits: bool = False,
        library: AnyPath | None = None,
        render_mode: None = None,
    ) -> None:
        if render_mode is not None:
            raise InputError(f"the school has no render_mode {render_mode!r}; `ritornel school run --watch` shows it")
        self._course = Course(lessons, curriculum, scramble, fade, bits, library)
        self._symbols = list(np.arange(2 if bits else 256, dtype=np.int64))
        self.observation_space = gymnasium.spaces.Discrete(len(self._symbols))
        self.action_space = gymnasium.spaces.Discrete(len(self._symbols))
        self._teacher: Teacher | None = None
        self._ticks: Ticks

    def reset(self, *, seed: int | None = None, options: _Info | None = None) -> tuple[np.int64, _Info]:
        if options:
            raise InputError("the school takes its options in gymnasium.make, not in reset")
        super().reset(seed=seed)
        self._teacher = Teacher(self._course, int(self.np_random.integers(2**31)) if seed is None else seed)
        self._ticks = self._teacher.ticks()
        return self._symbols[next(self._ticks)[0]], {}

    def step(self, action: np.int64) -> tuple[np.int64, float, bool, bool, _Info]:
        if self._teacher is None or self._teacher.finished:
            raise gymnasium.error.ResetNeeded("no course is under way; call reset")
        said = int(action)
        if not 0 <= said < len(self._symbols):
            raise InputError(f"an action is a number from 0 to {len(self._symbols) - 1}, not {action}")
        symbol, reward = self._ticks.send(said)
        return self._symbols[symbol], float(reward), self._teacher.finished, False, {}

    def results(self) -> Measures:
        """The measures so far, as `ritornel.school.run` gives them. They are for the experimenter, not the learner."""
        return summarise(self._teacher.progress if self._teacher else [])
