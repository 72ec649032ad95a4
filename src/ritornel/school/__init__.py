"""A teacher, a world and a learner that talk through one channel each way (Mikolov, Joulin and Baroni, 2015).

With Gymnasium installed, importing this package registers the environment `ritornel/School-v0`.
"""

from importlib.util import find_spec

from ritornel.school.learners.base import Learner
from ritornel.school.learners.fast.learner import FastLearner
from ritornel.school.lesson import Lesson, Question
from ritornel.school.measures import run
from ritornel.school.world import World

__all__ = ["FastLearner", "Learner", "Lesson", "Question", "World", "run"]

if find_spec("gymnasium"):
    import gymnasium

    gymnasium.register("ritornel/School-v0", entry_point="ritornel.school.environment:SchoolEnv")
