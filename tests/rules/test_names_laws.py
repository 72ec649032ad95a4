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
from ritornel.core.corpus import Tally
from ritornel.core.family import Structure
from ritornel.core.law import spelled
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.data.tokenisers import tokeniser
from ritornel.fitting.job import Job
from ritornel.rules.chooser import find_rule
from ritornel.rules.finding import finder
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
    reasons = {
        "open x open y open z close y": "“x” had “open” at symbol 2 and still needs “close”, like 1 other name,"
        " but the sequence ends after 8 symbols.",
        "open x open y close x close x": "“x” had “close” at symbol 6 and needs a new “open”,"
        " but it gets “close” at symbol 8.",
        "open x read y": "“y” needs “open” first, but it gets “read” at symbol 4.",
        "open x close x read x": "“read” needs a name between its “open” and its “close” (“x” had “close” at symbol 4),"
        " but there is none at symbol 5.",
        "open x open x": "“x” had “open” at symbol 2 and needs “close” first, but it gets “open” at symbol 4.",
        "open close": "A name must follow “open”, but symbol 2 is “close”.",
        "seek x": "Only “open” or the end may come here, but symbol 1 is “seek”.",
    }
    assert {line: reason(law, line) for line in reasons} == reasons


def backwards(events):
    return flat(event[::-1] for event in events)


@pytest.mark.parametrize("share", [0, 0.1])
@pytest.mark.parametrize("reuse", [False, True])
@pytest.mark.parametrize("pool", [4, 100_000])
def test_the_name_may_come_before_its_verb(pool, reuse, share):
    lines = list(map(backwards, traces(pool, pool, reuse)))
    law, corpus = found("names", damaged(lines, share, seed=0)), corpus_of(lines)
    assert [keeps(law, backwards(events)) for events in SHORT] == [is_sound(events, reuse) for events in SHORT]
    assert reason(law, "x read") == "“x” needs “open” first, but it gets “read” at symbol 2."
    assert reason(law, "x open close") == "A name must come before “close”, but symbol 3 is “close”."
    assert "must follow the name “x”, but symbol 2 is “y”" in reason(law, "x y")
    assert reason(law, "x open x close x read").startswith("“x” had “close” at symbol 4 and")
    restored = NamesLaw.restore(corpus.vocabulary, json.loads(json.dumps(law.config())))
    place = restored.start()
    for symbol in spelled(corpus.ids[:100], corpus.vocabulary):
        for other in [*corpus.vocabulary.symbols[1:20], 0, "novel"]:
            assert (other in restored.expected(place)) == (law.step(place, other) is not None)
        place = restored.step(place, symbol)


@pytest.mark.parametrize("form", ["{0}({1})", "{0}:{1}", "{0}[{1}]", "{0}({1}, 0);", "{1}.{0}()", "{1} {0}"])
def test_plain_training_takes_calls_apart(form, tmp_path):
    def written(name, cases):
        lines = [" ".join(form.format(*event) for event in events) for events in cases]
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    model = ritornel.train(written("seen.txt", traces(1, pool=1000)), threads=1)
    assert model.check(written("new.txt", SHORT)).valid.tolist() == [is_sound(events, False) for events in SHORT]
    assert model.check(model.generate(count=5, seed=0)).valid.all()


def test_calls_are_taken_apart_in_lists_and_tables_too():
    def lists(cases):
        return [[f"{verb}({name})" for verb, name in events] for events in cases]

    def table(cases):
        return pd.DataFrame(
            [(case, call) for case, own in enumerate(lists(cases)) for call in own], columns=["id", "op"]
        )

    for shaped, options in (lists, {}), (table, {"sequence": "id", "symbol": "op"}):
        model = ritornel.train(shaped(traces(1)), threads=1, **options)
        assert model.check(shaped(SHORT)).valid.tolist() == [is_sound(events, False) for events in SHORT]


def test_the_steps_of_a_process_stay_whole():
    rng = random.Random(0)
    lines = []
    for _ in range(100):
        early, late = (
            [f"{task}:{stage}" for stage in ("start", "end") for task in rng.sample(tasks, 2)]
            for tasks in (["weigh", "scan"], ["pack", "bill"])
        )
        lines.append(early + late)
    assert ritornel.train(lines, threads=1).info()["reading"]["tokens"] == "whitespace"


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
    law, label, *_ = finding("names", good + [line[:-2] for line in good], ["kept"] * 100 + ["leak"] * 100)
    assert label == "kept" and keeps(law, "open x open y close x close y")


@pytest.mark.parametrize("are_calls", [False, True])
def test_it_expects_what_it_takes_and_is_stored_whole(are_calls):
    lines = list(map(flat, traces(0)))
    if are_calls:
        rng = random.Random(0)
        lines = [
            flat((*event, str(rng.randrange(99))) if event[0] == "read" else event for event in system_calls(rng))
            for _ in range(100)
        ]
        lines = [[symbol for symbol in line if symbol != "-1"] for line in lines]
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
        NamesLaw.restore(corpus.vocabulary, config | {"syntax": {"others": ["novel"]}})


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
    model = ritornel.train(table_of(traces(2)), sequence="case", symbol="call", attributes="file", model="machine")
    checked = model.check(table_of(SHORT))
    assert checked.valid.tolist() == [is_sound(events, False) for events in SHORT]
    leak = model.check(table_of([[("open", "a"), ("open", "b"), ("close", "a")]]))
    assert leak.reason[0].startswith("The file “b” had “open” at symbol 2 and still needs “close”, but the sequence")
    misuse = model.check(table_of([[("open", "a"), ("close", "a"), ("read", "a")]]))
    assert misuse.reason[0] == (
        "The file “a” had “close” at symbol 2 and may not be used again, but it gets “read” at symbol 3."
    )

    both = [("open", "a"), ("open", "b"), ("close", "a")]
    ends = model.score(table_of([both, [*both, ("close", "b")]])).groupby("sequence").surprisal.last().tolist()
    assert ends[0] > 6 > 3 > ends[1]
    assert all(sample.count("open") == sample.count("close") for sample in model.generate(count=20, seed=0))


def rule_of(lines):
    return find_rule(Job(Structure(), {}, corpus_of(lines)), kinds=["names", "order", "count"])


def system_calls(rng):
    """A descriptor is the lowest that is free, 1 is open from the start, and a call that fails returns -1."""
    events = [("stat", "1")]
    opened = []
    for _ in range(rng.randint(10, 30)):
        action = rng.choice(["open", "fail", "read", "close", "print", "map"])
        if action == "open" and len(opened) < 3:
            opened.append(min({"3", "4", "5"} - set(opened)))
            events += [("open", opened[-1])] + [("stat", opened[-1])] * rng.randint(0, 2)
        elif action in ("read", "close") and opened:
            name = rng.choice(opened)
            events.append((action, name))
            opened = [own for own in opened if action == "read" or own != name]
        else:
            events.append({"fail": ("open", "-1"), "print": ("write", "1")}.get(action, ("map",)))
    return [*events, *(("close", name) for name in opened), ("close", "1")]


FAULTY_CALLS = ["open 3", "open 3 close 3 close 3", "read 3", "open 3 close 3 write 3", "open 3 open 3 close 3"]


def test_standard_streams_and_failed_calls_have_no_life():
    rng = random.Random(0)
    law = found("names", [flat(system_calls(rng)) for _ in range(100)])
    assert sorted(law.syntax.standing) == ["-1", "1"]
    assert keeps(law, "write 1 open -1 open 70 map write 70 close 70 write 1")
    assert not any(keeps(law, line) for line in FAULTY_CALLS)


def test_a_call_without_a_name_is_no_name_for_the_one_before():
    assert tokeniser("calls")("open() getpid() open(3) f1.close() open:a:b lock_L12 exit_group") == [
        *["open()", "getpid()", "open", "3", "f1", "close", "open", "a:b", "lock", "L12", "exit_group"]
    ]


def test_a_thread_may_come_before_each_verb():
    rng = random.Random(0)
    law = found("names", [flat((rng.choice(["t1", "t2"]), *event) for event in events) for events in traces(0, 1000)])
    assert keeps(law, "t1 open x t2 close x") and not keeps(law, "t1 open x t2 close y")


def test_rare_names_have_verbs_of_their_own_and_any_opener_may_come_first():
    lines = list(map(flat, traces(0, reuse=True)))
    for number, line in enumerate(lines[:20]):
        line += ["create", line[1], "write", line[1], "close", line[1]]
        line += flat((verb, f"socket{number}") for verb in ("listen", "accept", "close"))
    law = found("names", lines)
    assert keeps(law, "create x close x listen y accept y close y") and not keeps(law, "listen y accept z")


def test_a_column_counts_though_its_names_are_few():
    rng = random.Random(0)
    others = [(f"call{number}", None) for number in range(25)]
    runs = [[*rng.sample(others, 9), *(own for own in system_calls(rng) if len(own) == 2)] for _ in range(60)]
    reading = Reading(sequence="case", symbol="call", attributes=("file",))
    tally = Tally(Sources(table_of(runs)).read(reading), reading, end=True)
    assert find_rule(Job(Structure(), {}, tally.corpus(tally.vocabulary()))).laws[0].kind == "names"


def test_a_failed_call_may_have_no_name():
    rng = random.Random(0)
    law = found("names", [[own for own in flat(system_calls(rng)) if own != "-1"] for _ in range(100)])
    assert keeps(law, "open open 70 open read 70 close 70 open")
    assert not any(keeps(law, line) for line in FAULTY_CALLS)


def test_arguments_may_follow_a_name():
    rng = random.Random(0)
    lines = [
        flat((verb, name, str(rng.randrange(5000))) if verb == "read" else (verb, name) for verb, name in events)
        for events in traces(0)
    ]
    law = found("names", lines)
    assert "After “read” and its name may come 1 argument, of any value." in law.explain().summary
    assert keeps(law, "open x read x 123456 read x x read x close x")
    assert not any(keeps(law, line) for line in ["open x read y 1 close x", "open x read x 1 2 close x"])


@pytest.mark.parametrize("share", [0, 0.1])
def test_a_lock_may_be_reentrant(share):
    rng = random.Random(0)
    lines = []
    for _ in range(100):
        held, events = [], []
        while len(events) < 10 or held:
            if len(events) < 10 and (not held or rng.random() < 0.5):
                held.append(rng.choice(["m1", "m2", "m3", "m4", "m5"]))
                events.append(("lock", held[-1]))
            else:
                events.append(("unlock", held.pop(rng.randrange(len(held)))))
        lines.append(flat(events))
    law = found("names", damaged(lines, share, seed=0))
    assert law.explain().rules[1].words.endswith("must then get “unlock” once for each “lock”.")
    assert [keeps(law, "lock x " * 50 + "unlock x " * times) for times in (49, 50, 51)] == [False, True, False]


def test_symbols_without_a_name_keep_laws_of_their_own():
    rng = random.Random(0)
    lines = [["login", *flat(events), *rng.choice([["commit"], ["abort"]]), "logout"] for events in traces(0)]
    rule = rule_of(lines)
    assert [law.kind for law in rule.laws] == ["names", "order"]

    def is_valid(line):
        return all(keeps(law, line) for law in rule.laws)

    assert is_valid(["login", *flat(file_events(rng, range(1, 101), most_open=1000)), "commit", "logout"])
    for line in "open x login close x commit logout", "login open x close x logout", "login open x commit logout":
        assert not is_valid(line)


def test_the_stage_of_an_activity_is_no_name():
    rng = random.Random(0)
    rows = []
    for case in range(100):
        rows.append((case, "register", "complete"))
        for task in "analyse", rng.choice(["repair", "replace"]), "test":
            rows += [(case, task, "start"), (case, task, "complete")]
        rows.append((case, "archive", "complete"))
    reading = Reading(sequence="case", symbol="task", attributes=("stage",))
    tally = Tally(Sources(pd.DataFrame(rows, columns=["case", "task", "stage"])).read(reading), reading, end=True)
    assert finder("names")(Job(Structure(), {}, tally.corpus(tally.vocabulary())), None) is None


def test_a_rare_or_single_use_gets_no_state_of_its_own():
    rng = random.Random(0)
    lines = list(map(flat, traces(0, count=200)))
    for line in lines[:12]:
        line[2:2] = ["copy", line[1]] * 40
    for line in lines[12:60]:
        line[2:2] = ["connect", line[1], *rng.choice([[], ["read", line[1]]])]
    law = found("names", lines)
    assert keeps(law, "open x read x connect x copy x write x close x") and len(law.explain().rules) == 3
