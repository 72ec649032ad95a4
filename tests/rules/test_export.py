"""Grammars, as their real consumers read them."""

import itertools
import random

import pandas as pd
import pytest
from consumers import CONSUMERS

import ritornel
from ritornel.data.vocabulary import END
from ritornel.errors import InputError
from ritornel.rules.export.expressions import START, Characters, Name, Text, choice, repeat, series
from ritornel.rules.export.gbnf import gbnf
from ritornel.rules.export.lark import lark
from ritornel.rules.export.regular import exported_automaton

HOSTILE = "\"'\\/[]^-.*+?(){}|$#~&%<> \t\n\r\0\x7f\xa0é\u2028\u0301😀\U000e0001nx"
DIGIT = Characters.of("0123456789")


@pytest.fixture(params=[(".lark", lark), (".gbnf", gbnf)], ids=["lark", "gbnf"])
def loaded(request):
    suffix, write = request.param
    return lambda grammar: CONSUMERS[suffix](write(grammar))


def test_any_text_stays_text(loaded):
    texts = [first + second for first in HOSTILE for second in '\\"nx/']
    accepts = loaded({START: choice(*map(Text, texts))})
    assert [text for text in texts if not accepts(text)] == []
    assert [text for text in HOSTILE if accepts(text) or accepts(text + "a")] == []


@pytest.mark.parametrize("negated", [False, True])
def test_any_character_may_be_in_a_class(loaded, negated):
    for members in [*(character + "5" for character in HOSTILE), '\\"', "\\n", "\\]", "\\/", "+,-", HOSTILE]:
        characters = ~Characters.of(members) if negated else Characters.of(members)
        accepts = loaded({START: characters})
        assert [text for text in HOSTILE + "45" if accepts(text) != (text in characters)] == [], members


@pytest.mark.parametrize(("least", "most"), [(0, 1), (0, None), (1, None), (3, None), (2, 2), (0, 3), (2, 4)])
def test_counts(loaded, least, most):
    accepts = loaded({START: series(Text("<"), repeat(choice(Text("a\\"), DIGIT), least, most), Text(">"))})
    for unit in "a\\", "7":
        assert [count for count in range(7) if accepts(f"<{unit * count}>")] == list(range(7))[
            least : most and most + 1
        ]


def test_rules_may_nest_and_be_empty(loaded):
    items = series(Name("root"), repeat(series(Text(","), Name("root"))))
    accepts = loaded(
        {
            START: series(Name("root"), Name("no_more")),
            "root": choice(repeat(DIGIT, 1), series(Text("["), repeat(items, 0, 1), Text("]"))),
            "no_more": Text(""),
        }
    )
    assert all(map(accepts, ["12", "[]", "[1,[22,[]],3]"]))
    assert not any(map(accepts, ["", "[", "[1,]", "[1]]"]))


@pytest.mark.parametrize("nests", [False, True])
def test_a_token_may_end_where_a_longer_one_begins(loaded, nests):
    item = choice(Name("number"), Text("em"), Text(" "), Text(" > "), *([Name("group")] if nests else []))
    grammar = {START: repeat(item), "number": series(repeat(DIGIT, 1), repeat(series(Text("e"), DIGIT), 0, 1))}
    accepts = loaded(grammar | ({"group": series(Text("("), Name(START), Text(")"))} if nests else {}))
    assert all(map(accepts, ["", "1em", "1e5em > 2 em"]))
    assert not any(map(accepts, ["1e", "1 >"]))


def test_many_optional_parts_are_not_multiplied_out(loaded):
    letters = "abcdefghijklmnopqrstuvwxyz"
    accepts = loaded({START: series(*(repeat(Text(letter), 0, 1) for letter in letters))})
    assert all(map(accepts, ["", "amz", letters]))
    assert not accepts("ba")


@pytest.mark.parametrize("seed", range(12))
def test_an_automaton_is_written_exactly(seed):
    rng = random.Random(seed)
    alphabet = rng.sample(HOSTILE, 3)
    states = rng.randint(1, 5)
    arcs = []
    for state in range(states):
        own = {symbol: rng.randrange(states) for symbol in alphabet if rng.random() < 0.6}
        own[rng.choice(alphabet)] = (state + 1) % states
        arcs.append(own | ({END: 0} if state == states - 1 or rng.random() < 0.3 else {}))

    def accepts(text):
        state = 0
        for symbol in [*text, END]:
            if symbol not in arcs[state]:
                return False
            state = arcs[state][symbol]
        return True

    texts = ["".join(own) for length in range(6) for own in itertools.product(alphabet, repeat=length)]
    for suffix, load in CONSUMERS.items():
        assert list(filter(load(exported_automaton(arcs, suffix)), texts)) == list(filter(accepts, texts)), suffix


def test_only_what_is_exact_is_written(tmp_path):
    path = tmp_path / "rule.regex"
    pairs = ["ab" * count for count in range(1, 9)] * 5
    ritornel.train(pd.DataFrame({"text": pairs}), text="text").explain(output=path)
    accepts = CONSUMERS[".regex"](path.read_text())
    assert [accepts(text) for text in ("ab" * 20, "aba", "ba")] == [True, False, False]
    with pytest.raises(InputError, match="--tokens chars"):
        ritornel.train([list(text) for text in pairs]).explain(output=path)
    with pytest.raises(InputError, match="--lowercase"):
        ritornel.train(pd.DataFrame({"text": pairs}), text="text", lowercase=True).explain(output=path)
