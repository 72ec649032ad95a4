import json
import random

import pandas as pd
import pytest

import ritornel
from ritornel.api.parts import members
from ritornel.cli.main import run
from ritornel.errors import InputError
from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.language import Run, TooLongError, outputs
from ritornel.rules.programs.primitives import PRIMITIVES
from ritornel.rules.programs.storage import restore, store

NAMES = ["Ada Lovelace", "Alan Turing", "Grace Hopper", "Edsger Dijkstra", "Barbara Liskov", "Donald Knuth"]
NAMES += ["Kurt Goedel", "Emmy Noether", "Tony Hoare", "Frances Allen"]
SHORT = [f"{name.split()[1]}, {name[0]}." for name in NAMES]


def learn(inputs, targets, **options):
    return ritornel.train(pd.DataFrame({"a": inputs, "b": targets}), input="a", target="b", **{"effort": 2} | options)


def predicted(model, inputs):
    return model.apply(pd.DataFrame({"a": inputs})).predicted.tolist()


def lists(count, seed=1, longest=8):
    rng = random.Random(seed)
    return [rng.choices(range(30), k=rng.randint(3, longest)) for _ in range(count)]


@pytest.mark.parametrize(
    "rule",
    [
        lambda x: [n for n in x if n % 2],
        lambda x: [n * 3 + 1 for n in x],
        lambda x: [sum(x[: n + 1]) for n in range(len(x))],
        lambda x: [7, *sorted(x), 7],
        lambda x: [max(x)] * len(x),
        lambda x: x[::-1] if x[0] > x[-1] else x,
    ],
)
def test_a_rule_on_lists_holds_on_longer_ones(rule):
    model, longer = learn(lists(10), list(map(rule, lists(10))), effort=4), lists(20, 2, 40)
    assert predicted(model, longer) == list(map(rule, longer))


@pytest.mark.parametrize(
    ("pairs", "new", "wanted"),
    [
        (dict(zip(NAMES[:3], SHORT, strict=False)), "Émilie Châtelet", "Châtelet, É."),
        ({"aaabcc": "a3b1c2", "xxyyyyx": "x2y4x1", "pqqpp": "p1q2p2"}, "zzzzzzzzzzzzk", "z12k1"),
        (
            {"12 Elm St": "12 Elm Street", "St Mark Rd 4": "Street Mark Rd 4", "9 Oak Rd": "9 Oak Rd"},
            "1 St",
            "1 Street",
        ),
        ({"3 x 4": 12, "10 x 7": 70, "6 x 15": 90, "2 x 9": 18}, "11 x 12", 132),
    ],
)
def test_a_rule_on_texts(pairs, new, wanted):
    assert predicted(learn(list(pairs), list(pairs.values()), effort=4), [new]) == [wanted]


@pytest.mark.parametrize(
    ("rule", "given", "new"),
    [
        (lambda s: s.zfill(5), ["7", "123", "4521", "88"], ["5", "99999", "1000"]),
        (lambda s: "ID-" + s.zfill(12), ["1000", "31415926", "271828", "55555"], ["1", "123456789012"]),
        (lambda s: s.ljust(8, "."), ["red", "apple", "by", "table"], ["a", "elephant"]),
        (lambda s: "*" * (len(s) - 4) + s[-4:], ["12345678", "9081726354", "555123987", "246813"], ["1234", "7" * 30]),
    ],
)
def test_a_width_holds_at_lengths_that_no_example_has(rule, given, new):
    assert predicted(learn(given, list(map(rule, given))), new) == list(map(rule, new))


def test_a_negative_size_groups_from_the_end():
    chunks = PRIMITIVES["chunks"].function
    assert [chunks("1234567", size) for size in (3, -3)] == [("123", "456", "7"), ("1", "234", "567")]
    assert [chunks(items, -2) for items in ((), (1, 2, 3, 4))] == [(), ((1, 2), (3, 4))]


def test_a_list_is_filled_to_a_length():
    given = lists(8, longest=9)
    model = learn(given, [x + [0] * (12 - len(x)) for x in given])
    assert predicted(model, [[5], [4] * 12]) == [[5, *[0] * 11], [4] * 12]


def test_something_is_put_in_before_the_items_that_pass_a_test():
    given = ["redRiver", "quickBrownFox", "lazyDog", "aTableByTheSea", "northWindNow", "sunStone"]
    targets = ["red_river", "quick_brown_fox", "lazy_dog", "a_table_by_the_sea", "north_wind_now", "sun_stone"]
    assert predicted(learn(given, targets, effort=8), ["zipZapJumpUp", "plain"]) == ["zip_zap_jump_up", "plain"]


def test_a_few_insertions_at_random_places_are_no_rule():
    rng = random.Random(1)
    given = [str(rng.randrange(10**8, 10**9)) for _ in range(6)]
    targets = [text[: (cut := rng.randint(1, 8))] + "," + text[cut:] for text in given]
    with pytest.raises(InputError, match="no program"):
        learn(given, targets, effort=8)


def test_each_category_has_a_format_of_its_own_and_a_new_one_is_unsure():
    formats = {
        "author": lambda first, last: f"{last}, {first[0]}.",
        "firm": lambda first, last: f"{last.upper()} Ltd",
        "login": lambda first, last: f"{first[0]}{last}".lower(),
        "badge": lambda first, last: f"Hello {first}!",
    }
    rows = pd.DataFrame([(k, n, f(*n.split())) for n in NAMES for k, f in formats.items()], columns=["k", "n", "t"])
    model = ritornel.train(rows[:12], input=["k", "n"], target="t", effort=3)
    assert model.apply(rows[12:]).predicted.tolist() == rows.t[12:].tolist()
    assert model.apply(pd.DataFrame({"k": ["club", "badge"], "n": NAMES[0]})).unsure.tolist() == [True, False]


def test_the_commands_fill_in_a_spreadsheet(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    first, last = zip(*map(str.split, NAMES), strict=True)
    pd.DataFrame({"First": first, "last": last, "short": SHORT[:3] + [""] * 7}).to_csv("n.csv", index=False)
    assert run(["train", "n.csv", "--input", "first,last", "--target", "short", "-o", "m", "--set", "effort=1"]) == 0
    assert run(["apply", "m", "n.csv", "-o", "out.csv"]) == 0
    table = pd.read_csv("out.csv")
    assert list(table) == ["First", "last", "short", "predicted", "unsure", "reason"]
    assert table.predicted.tolist() == SHORT
    capsys.readouterr()
    assert run(["evaluate", "m", "out.csv", "--input", "First,last", "--target", "predicted", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"rows": 10, "accuracy": 1, "unsure_rate": 0, "empty_rate": 0}
    assert run(["explain", "m"]) == 0
    assert '3×  `last` & ", " & (the first of `First`) & "."' in capsys.readouterr().out
    assert [run(["score", "m", "n.csv"]), run(["mix", "m", "m", "-o", "x"])] == [2, 2]


def test_rows_on_which_equally_short_programs_disagree_are_marked():
    new = pd.DataFrame({"a": ["Tony Hoare", "John von Neumann", ""]})
    table = learn(NAMES[:3], SHORT[:3]).apply(new)
    assert table.unsure.tolist() == [False, True, True]
    assert pd.isna(table.predicted[2])
    told = learn([*NAMES[:3], "Guido van Rossum"], [*SHORT[:3], "Rossum, G."])
    assert told.apply(new).unsure.tolist() == [False, False, True]


@pytest.mark.parametrize("copies", [1, 30])
def test_a_wrong_example_is_named_and_set_aside(copies, caplog):
    targets = SHORT * copies
    targets[4] = "Liskow, B."
    model = learn(NAMES * copies, targets)
    assert predicted(model, NAMES) == SHORT
    assert model.explain()["uncovered"] == ["<data>:5"]
    assert '<data>:5: the target is "Liskow, B.", and the program gives "Liskov, B."' in caplog.text


def test_a_rare_case_among_many_examples_is_learned_and_not_set_aside():
    inputs = [f"{name}{'!' * (n % 23 == 5)}" for n, name in enumerate(NAMES * 20)]
    model = learn(inputs, [text.upper() if "!" in text else text for text in inputs])
    assert predicted(model, ["a b!", "a b"]) == ["A B!", "a b"]


def test_nothing_is_written_if_nothing_fits(tmp_path, capsys):
    rng = random.Random(1)
    noise = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=8)) for _ in NAMES]
    pd.DataFrame({"a": NAMES, "b": noise}).to_csv(tmp_path / "p.csv")
    options = ["--input", "a", "--target", "b", "--set", "effort=1", "-o", str(tmp_path / "m")]
    assert run(["train", str(tmp_path / "p.csv"), *options]) == 2
    assert "no program was found that fits these 10 examples" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["p.csv"]


def test_a_skill_solves_what_is_out_of_reach_without_it(tmp_path):
    def first(x):
        return [x[-1] + 9, *sorted(x[1:])]

    learn(lists(8), list(map(first, lists(8))), effort=4).save(tmp_path / "m")
    twice = [first(x[::-1]) + first(x) for x in lists(20, 2)]
    with pytest.raises(InputError, match="no program"):
        learn(lists(8, 2), twice[:8], effort=1)
    model = learn(lists(8, 2), twice[:8], effort=1, init=tmp_path / "m")
    model.save(tmp_path / "m")
    assert predicted(ritornel.load(tmp_path / "m"), lists(20, 2)) == twice


def test_cross_validation_gives_each_row_the_answer_of_a_program_that_did_not_see_it():
    rows = pd.DataFrame({"a": NAMES, "b": [*SHORT[:9], "Allan, F."]})
    result = ritornel.crossval(rows, input="a", target="b", folds=2, effort=1, threads=1)
    assert result.scores.predicted.tolist() == SHORT
    assert result.scores.right.tolist() == [True] * 9 + [False]
    assert result.totals["accuracy_low"] < result.totals["accuracy"] == 0.9


def test_the_same_examples_give_the_same_program():
    one, other = (members(learn(NAMES[:3], SHORT[:3]))[0].pack() for _ in range(2))
    assert one == other


@pytest.mark.parametrize(
    ("inputs", "targets", "options", "cause"),
    [
        (["a", [1]], ["a", "b"], {}, "line 1: the cell in column 'a' must be a list of whole numbers"),
        (["a" * 3000], ["a"], {}, "over 2,000 characters"),
        (["a", "b"], ["", ""], {}, "column 'b' is empty"),
        (["a"], ["a"], {"model": "lstm"}, "go with --model program"),
        (["a"], ["a"], {"seeds": "1-2"}, "does not go with"),
    ],
)
def test_bad_input_is_refused_with_its_cause(inputs, targets, options, cause):
    with pytest.raises(InputError, match=cause):
        learn(inputs, targets, **options)


@pytest.mark.parametrize(("kind", "column"), [("t", ["a1 B-2", "", "x y x"]), ("[n", [(3, 0, 3, 1), (), (2, 5)])])
def test_whatever_is_enumerated_runs_to_its_column_when_stored_and_restored(kind, column):
    bank = Examples([column], column, [kind, kind]).bank([0, 1, 2], (), Meter())
    found = [(own, *pair) for own in ("n", "t", "b", "[n", "[t", "[[n") for pair in bank.cheapest(own, 20_000)]
    assert len(found) > 500
    for own, values, program in found:
        again = restore(json.loads(json.dumps(store(program))), [0])
        assert tuple(Run([column].__getitem__, 3)(again)) == values, store(program)
        assert {type(value) for value in values} <= {type(None), {"n": int, "t": str, "b": bool}.get(own, tuple)}


@pytest.mark.parametrize(
    "stored", [["eval", None], ["input", 3], ["input", [1, "item"]], ["upper", None], ["constant", {"a": 1}]]
)
def test_a_malformed_program_is_refused(stored):
    with pytest.raises(ValueError, match=r"unknown|arguments|constant"):
        restore(stored, [0])


def test_a_stored_program_has_bounds_on_time_and_size():
    nested = doubled = ["input", 0]
    for depth in range(1, 12):
        nested = ["each", depth, ["input", 0], nested]
    for _ in range(40):
        doubled = ["skill", ["concat", None, ["input", 0], ["input", 0]], doubled]
    for stored in nested, doubled:
        with pytest.raises(TooLongError, match="1"):
            outputs([restore(stored, [0])], [["", "abcdefghij"]])
    huge = restore(["repeat", None, ["input", 0], ["constant", 10**12]], [0])
    assert list(outputs([huge], [["a"]])[0]) == [None]
