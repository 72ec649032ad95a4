import pytest
from helpers import NEW_SYLLABLES, SYLLABLES, random_lines

import ritornel


def test_the_search_finds_the_memory_that_reverses_novel_symbols():
    lines = [[*half, "|", *half[::-1]] for half in random_lines(SYLLABLES, count=300, longest=8)]
    model = ritornel.train(lines, search=True, threads=1, epochs=2, restarts=1, steps=250)
    ranking = model.info()["search"]
    assert [row["structure"].endswith("--memory symbol-stack") for row in ranking] == [True] * 2 + [False] * 7
    half = NEW_SYLLABLES * 3
    assert (model.score([[*half, "|", *half[::-1]]], detail=True)["rank"][len(half) + 1 :] == 1).all()


def test_only_what_was_left_open_varies():
    model = ritornel.train(random_lines(), search=True, model="gru", memory="none", epochs=1, threads=1)
    assert {row["structure"] for row in model.info()["search"]} == {"--model gru", "--model gru --relations repeat"}
    with pytest.raises(ritornel.InputError, match="'steps'"):
        ritornel.train(random_lines(), search=True, model="gru", memory="none", steps=1)
