import pandas as pd
import pytest
from helpers import NEW_SYLLABLES, SYLLABLES, random_lines

import ritornel

MIRRORED = [[*half, "|", *half[::-1]] for half in random_lines(SYLLABLES, count=300, longest=8)]


def structures(model):
    return [row["structure"] for row in model.info()["search"]]


def test_the_search_finds_the_memory_that_reverses_novel_symbols_and_combines_it():
    model = ritornel.train(MIRRORED, search=True, model="auto", threads=1, epochs=2, restarts=1, steps=150)
    assert "--memory symbol-stack" in structures(model)[0]
    assert "--relations repeat --memory symbol-stack" in structures(model)
    half = NEW_SYLLABLES * 3
    assert (model.score([[*half, "|", *half[::-1]]], detail=True)["rank"][len(half) + 1 :] == 1).all()


def test_a_rule_wins_unless_it_is_beaten():
    model = ritornel.train(MIRRORED, search=True, relations="none", memory="none", threads=1, epochs=1)
    assert structures(model)[0] == "--model machine" and model.check(MIRRORED).valid.all()
    assert "--model ngram" in structures(model)


def test_only_what_was_left_open_varies():
    table = pd.DataFrame({"text": random_lines(), "kind": ["x", "y"] * 20})
    options = {"search": True, "model": "gru", "memory": "none", "text": "text", "label": "kind"}
    found = set(structures(ritornel.train(table, epochs=1, threads=1, **options)))
    assert found == {"--model gru", "--model gru --relations repeat", "--model gru --relations rbp2"}
    with pytest.raises(ritornel.InputError, match="'steps'"):
        ritornel.train(table, steps=1, **options)
