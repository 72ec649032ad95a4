"""Laws for each name come back from a hundred short traces, and hold for new names and any number of them."""

import itertools
import json
import random

import pandas as pd
import pytest
from helpers import corpus_of
from tracing import damaged, file_events, finding, flat, found, keeps, reason

import ritornel
from ritornel.cli.main import run
from ritornel.core.law import spelled
from ritornel.rules.names.law import NamesLaw


def traces(seed, pool=12, reuse=False, count=100):
    rng = random.Random(seed)
    names = [f"f{number}" for number in range(pool)]
    return [file_events(rng, rng.sample(names, rng.randint(1, 4)), reuse=reuse) for _ in range(count)]


def is_sound(events, reuse):
    states = {}
    for verb, name in events:
        if verb == "open":
            if states.get(name) == "open" or (name in states and not reuse):
                return False
        elif states.get(name) != "open":
            return False
        states[name] = "closed" if verb == "close" else "open"
    return "open" not in states.values()


SHORT = [
    list(events)
    for length in range(1, 5)
    for events in itertools.product(itertools.product(["open", "read", "close"], "xy"), repeat=length)
]


@pytest.mark.parametrize("share", [0, 0.1])
@pytest.mark.parametrize("reuse", [False, True])
@pytest.mark.parametrize("pool", [4, 30, 100_000])
def test_open_use_close_comes_back(pool, reuse, share):
    law = found("names", damaged(list(map(flat, traces(pool, pool, reuse))), share, seed=0))
    assert [keeps(law, flat(events)) for events in SHORT] == [is_sound(events, reuse) for events in SHORT]
    assert keeps(law, flat(file_events(random.Random(0), range(1, 1001), most_open=1000)))


def test_each_break_has_its_reason():
    law = found("names", list(map(flat, traces(0, reuse=True))))
    assert reason(law, "open x open y open z close y") == (
        "“x” of symbol 2 (and 1 more) must still get “close”, but the sequence ends after 8 symbols."
    )
    assert reason(law, "open x open y close x close x") == (
        "“close” needs “x” to have had “open” and no “close” since, but symbol 8 is “x”."
    )
    assert (
        reason(law, "read x") == "“read” needs a name to have had “open” and no “close” since, but symbol 1 is “read”."
    )
    assert (
        reason(law, "open x open x") == "“x” has had “open” (symbol 2) and cannot get “open” now, but symbol 4 is “x”."
    )
    assert reason(law, "open close") == "A name follows “open”, but symbol 2 is “close”."
    assert reason(law, "seek x") == "Only “open” or the end may come here, but symbol 1 is “seek”."


def test_two_kinds_of_name_and_symbols_without_one():
    rng = random.Random(0)
    lines = []
    for _ in range(100):
        parts = [[["lock", name], ["unlock", name]] for name in rng.sample(["m1", "m2", "m3", "m4"], 2)]
        parts += [
            [["ask", name], [rng.choice(["reply", "fail"]), name]] for name in map(str, rng.sample(range(999), 2))
        ]
        turns = rng.sample([*parts, *parts, [["tick"]]], 9)
        lines.append(flat(part.pop(0) for part in turns))
    law = found("names", lines)
    assert keeps(law, "tick ask a lock b tick ask c fail a unlock b reply c")
    assert not any(keeps(law, line) for line in ["lock a reply a", "ask a reply a fail a", "lock a", "tick a"])


def test_a_stack_is_left_to_a_machine_and_random_names_have_no_law():
    rng = random.Random(0)
    names = [rng.sample("abcdefgh", rng.randint(1, 4)) for _ in range(100)]
    nested = [flat([("begin", name) for name in own] + [("end", name) for name in own[::-1]]) for own in names]
    assert found("names", nested) is None
    assert (
        found("names", [flat((rng.choice(["get", "put"]), rng.choice(own)) for _ in range(6)) for own in names]) is None
    )


def test_labels():
    good = list(map(flat, traces(0)))
    law, label = finding("names", good + [line[:-2] for line in good], ["kept"] * 100 + ["leak"] * 100)
    assert label == "kept" and keeps(law, "open x open y close x close y")


def test_it_expects_what_it_takes_and_is_stored_whole():
    lines = list(map(flat, traces(0)))
    corpus = corpus_of(lines)
    law = found("names", lines)
    config = json.loads(json.dumps(law.config()))
    restored = NamesLaw.restore(corpus.vocabulary, config)
    assert restored.explain() == law.explain() and "f1" not in str(config)
    place = restored.start()
    for symbol in spelled(corpus.ids[:300], corpus.vocabulary):
        for other in [*corpus.vocabulary.ids, 0, "novel"]:
            assert (other in restored.expected(place)) == (law.step(place, other) is not None)
        place = restored.step(place, symbol)
    with pytest.raises(ValueError, match="law of names"):
        NamesLaw.restore(corpus.vocabulary, config | {"others": ["novel"]})


def test_plain_training_finds_it_and_generates_inside_it():
    model = ritornel.train(list(map(flat, traces(1))), threads=1)
    assert [rule["words"] for rule in model.explain()["rules"]][::2] == [
        "A name begins with “open”.",
        "After “close”, a name is not used again.",
    ]
    assert model.check(list(map(flat, SHORT))).valid.tolist() == [is_sound(events, False) for events in SHORT]
    assert model.check(model.generate(count=20, seed=0)).valid.all()


def test_it_is_reported_and_drawn(tmp_path):
    model = ritornel.train(list(map(flat, traces(1))), threads=1)
    model.save(tmp_path / "files.model")
    (tmp_path / "new.txt").write_text("open a read b\n")
    assert not run(
        ["report", *(str(tmp_path / name) for name in ("files.model", "new.txt")), "-o", str(tmp_path / "r.html")]
    )
    model.explain(output=tmp_path / "files.dot")
    assert "A name begins with" in (tmp_path / "files.dot").read_text()


def table_of(cases):
    rows = [(case, verb, name) for case, events in enumerate(cases) for verb, name in events]
    return pd.DataFrame(rows, columns=["case", "call", "file"])


def test_the_name_may_stand_in_a_column():
    model = ritornel.train(table_of(traces(2)), sequence="case", symbol="call", attributes="file", threads=1)
    checked = model.check(table_of(SHORT))
    assert checked.valid.tolist() == [is_sound(events, False) for events in SHORT]
    leak = model.check(table_of([[("open", "a"), ("open", "b"), ("close", "a")]]))
    assert leak.reason[0].startswith("The “file” of symbol 2 must still get “close”")
