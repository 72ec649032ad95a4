import numpy as np
import pandas as pd
import pytest

import ritornel
from ritornel.api.tasks import run_once
from ritornel.models.network.controller.problems import of_examples, vocabulary_of
from ritornel.models.network.controller.recipe import Recipe
from ritornel.models.network.controller.restart import Restart, random_network
from ritornel.models.network.controller.step import Noise, Trainer
from ritornel.tasks.table import find_task
from ritornel.tasks.task import transduction

QUICK = {"memory": "stack", "brackets": True, "restarts": 1, "threads": 1}
RECURSIVE = {"recursive": True, "recurrence": "second-order", "memories": 1, "width": 4, "depth": 1, "hidden": 16}


def test_the_search_offers_a_stack_that_follows_brackets_only_where_there_are_some():
    options = {"examples": 8, "samples": 1, "steps": 3, "restarts": 2, "up_to": 12}
    run_once(find_task("parity-check"), 1, [5], options)  # which would refuse that candidate
    with pytest.raises(ritornel.InputError, match="two symbols that balance"):
        run_once(find_task("parity-check"), 1, [5], options | {"memory": "stack", "brackets": True})
    trace = run_once(find_task("solve-equation"), 1, [5], options | {"memory": "stack", "brackets": True}).trace
    wanted = [{"(": 0, ")": 1}.get(symbol, 2) for symbol in trace.inputs]
    assert {0, 1} < set(wanted)
    assert (trace.memory.actions == np.array(wanted)[:, None]).all()


@pytest.mark.parametrize("change", [{"hidden": 8}, {"recurrence": "plain"}, {"brackets": False}, {"memories": 10}])
def test_the_search_goes_on_without_the_recursive_stack_where_a_setting_leaves_it_no_room(change):
    options = {"examples": 8, "samples": 1, "steps": 3, "restarts": 3, "up_to": 12}
    assert "best of 3" in run_once(find_task("solve-equation"), 1, [5], options | change).account


@pytest.mark.parametrize("changes", [{}, RECURSIVE])
def test_a_label_is_carried_across_far_deeper_nesting_than_was_seen(changes):
    rng = np.random.default_rng(0)

    def rows(depths):  # the label is the letter before the outermost bracket
        words = [rng.choice(["a", "b"], depth) for depth in depths]
        texts = [" ".join([*(f"{letter} (" for letter in word), *")" * len(word)]) for word in words]
        return pd.DataFrame({"text": texts, "label": [word[0] for word in words]})

    model = ritornel.train(rows([1, 2, 3, 4, 5, 6] * 40), text="text", label="label", **QUICK | changes)
    assert model.evaluate(rows([40] * 20), text="text", label="label")["accuracy"] == 1


@pytest.mark.parametrize("recursive", [False, True])
def test_a_recursive_controller_knows_what_preceded_a_bracket_only_from_the_stack(recursive):
    examples = [transduction(text, ["0"]) for text in ("a((a))", "b((a))")]
    problems, rng = of_examples(examples, [6, 6], vocabulary_of(examples, False)), np.random.default_rng(0)
    recipe = Recipe.parse(RECURSIVE | {"brackets": True, "recursive": recursive})
    network = random_network("stack", recipe, problems, rng)
    Restart(network, problems, recipe, rng)  # wires it

    def losses():
        return Trainer(network, 0, rng).backpropagate(problems.batch(np.arange(2)), Noise()).sum(0)

    assert np.ptp(losses()) > 1e-5
    network.weights.read[:] = 0
    assert (np.ptp(losses()) < 1e-7) == recursive


@pytest.mark.parametrize("change", [{"brackets": False}, {"recurrence": "plain"}, {"hidden": 7}])
def test_recursive_says_what_it_needs(change):
    with pytest.raises(ritornel.InputError, match="needs brackets, recurrence=second-order, and hidden over 7"):
        ritornel.train([list("(())")] * 5, **QUICK | RECURSIVE | change)


@pytest.mark.parametrize("change", [{"memory": "queue"}, {"noop": False}, {"hidden": 3}])
def test_brackets_need_a_stack_that_can_rest(change):
    with pytest.raises(ritornel.InputError, match="brackets needs --memory stack"):
        ritornel.train([list("(())")] * 5, **QUICK | change)
