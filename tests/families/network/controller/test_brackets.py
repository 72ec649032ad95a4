import numpy as np
import pandas as pd
import pytest

import ritornel
from ritornel.api.tasks import run_once
from ritornel.families.network.controller.brackets import find_brackets
from ritornel.families.network.controller.problems import of_examples, vocabulary_of
from ritornel.tasks.table import find_task
from ritornel.tasks.task import transduction

QUICK = {"memory": "stack", "brackets": True, "restarts": 1, "threads": 1}


@pytest.mark.parametrize(
    ("texts", "pairs"),
    [
        (["(a(b))", "()"], ["()"]),
        (["<[[a]]<>>", "b"], ["<>", "[]"]),
        (["(())", ")("], []),  # closed before it is opened
        (["(()", "())"], []),  # balanced only over both
        (["()()", "a()"], []),  # never nested
    ],
)
def test_brackets_balance_in_every_sequence_and_nest_in_some(texts, pairs):
    examples = [transduction(text, ["0"]) for text in texts]
    vocabulary = vocabulary_of(examples, False)
    found = find_brackets(of_examples(examples, list(map(len, texts)), vocabulary)) or ((), ())
    assert sorted(vocabulary.symbols[a] + vocabulary.symbols[b] for a, b in zip(*found, strict=True)) == pairs


def test_the_search_offers_a_stack_that_follows_brackets_only_where_there_are_some():
    options = {"examples": 8, "samples": 1, "steps": 3, "restarts": 2, "up_to": 12}
    run_once(find_task("parity-check"), 1, [5], options)  # which would refuse that candidate
    with pytest.raises(ritornel.InputError, match="two symbols that balance"):
        run_once(find_task("parity-check"), 1, [5], options | {"memory": "stack", "brackets": True})
    trace = run_once(find_task("solve-equation"), 1, [5], options | {"memory": "stack", "brackets": True}).trace
    wanted = [{"(": 0, ")": 1}.get(symbol, 2) for symbol in trace.inputs]
    assert {0, 1} < set(wanted)
    assert (trace.memory.actions == np.array(wanted)[:, None]).all()


def test_a_label_is_carried_across_far_deeper_nesting_than_was_seen():
    rng = np.random.default_rng(0)

    def rows(depths):  # the label is the letter before the outermost bracket
        words = [rng.choice(["a", "b"], depth) for depth in depths]
        texts = [" ".join([*(f"{letter} (" for letter in word), *")" * len(word)]) for word in words]
        return pd.DataFrame({"text": texts, "label": [word[0] for word in words]})

    model = ritornel.train(rows([1, 2, 3, 4, 5, 6] * 40), text="text", label="label", **QUICK)
    assert model.evaluate(rows([40] * 20), text="text", label="label")["accuracy"] == 1


@pytest.mark.parametrize("change", [{"memory": "queue"}, {"noop": False}, {"hidden": 3}])
def test_brackets_need_a_stack_that_can_rest(change):
    with pytest.raises(ritornel.InputError, match="brackets needs --memory stack"):
        ritornel.train([list("(())")] * 5, **QUICK | change)
