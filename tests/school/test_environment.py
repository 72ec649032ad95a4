import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from school.school_solvers import solver

from ritornel.errors import InputError
from ritornel.school import run

ID = "ritornel.school:ritornel/School-v0"


@pytest.mark.parametrize("options", [{}, {"bits": True}, {"curriculum": "random", "scramble": True, "fade": 5}])
def test_gymnasiums_checker(options):
    check_env(gymnasium.make(ID, **options).unwrapped)


def test_a_course_through_gymnasium_is_the_same_course():
    env, learner = gymnasium.make(ID, lessons="word-map"), solver("word-map")
    (symbol, info), reward, over = env.reset(seed=5), 0, False
    while not over:
        assert info == {}
        symbol, reward, over, _, info = env.step(learner.step(int(symbol), int(reward)))
    assert env.unwrapped.results() == run(solver("word-map"), "word-map", seed=5)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(32)


def test_an_action_outside_the_space_is_refused():
    env = gymnasium.make(ID, bits=True).unwrapped
    env.reset(seed=1)
    with pytest.raises(InputError, match="from 0 to 1"):
        env.step(32)


def test_render_mode_may_only_be_none():
    assert gymnasium.make(ID, render_mode=None).render_mode is None
    with pytest.raises(InputError, match="--watch"):
        type(gymnasium.make(ID).unwrapped)(render_mode="human")
