"""Dates, times, decimals and words: each column is learned, and its exported code gives the answers of `apply`."""

import ast
import json
import random
import runpy
from pathlib import Path

import pandas as pd
import pytest
from rules.programs.exports import by_python, by_sql, exported

import ritornel
from ritornel.errors import InputError
from ritornel.rules.programs.effort import Meter
from ritornel.rules.programs.examples import Examples
from ritornel.rules.programs.export.bundle import Bundle
from ritornel.rules.programs.export.python import as_python
from ritornel.rules.programs.export.sql import as_sql
from ritornel.rules.programs.language import outputs
from ritornel.rules.programs.primitives import PRIMITIVES
from ritornel.rules.programs.rewriting.grammar import (
    LONGEST_PHRASE,
    NO_VARIABLE,
    ONE_WORD,
    PHRASE,
    SIDE_BY_SIDE,
    grammar_of,
)
from ritornel.rules.programs.rewriting.programs import program_of
from ritornel.rules.programs.storage import restore, store

COLUMNS = runpy.run_path(str(Path(__file__).with_name("columns.py")))["COLUMNS"]
EXAMPLES = Path(__file__).parents[3] / "examples"
ODD_CELLS = ["", " ", "x", "0", "-0.004", "2.675", "1e-05", "31/02/2021", "12/31/69 11:59:59 pm", "Straße 5", "a\n'b"]


def learned(rows, names="abc", **options):
    names = list(names[: len(rows[0]) - 1])
    frame = pd.DataFrame(rows, columns=[*names, "out"])
    return ritornel.train(frame, input=names, target="out", **{"effort": 0.6, "blanks": "examples"} | options)


def predicted(model, rows, names="abc"):
    table = model.apply(pd.DataFrame(rows, columns=list(names[: len(rows[0])])))
    return [None if cell is None or cell != cell else cell for cell in table.predicted]


@pytest.mark.parametrize("name", COLUMNS)
def test_a_column_is_learned_and_exported(name):
    *examples, (*question, answer) = COLUMNS[name]
    model = learned(examples)
    rows = [question, *(row[:-1] for row in examples), *([cell, *question[1:]] for cell in ODD_CELLS)]
    rows += [[*question[:-1], cell] for cell in ODD_CELLS]
    answers = predicted(model, rows)
    assert answers[0] == answer
    assert by_python(exported(model, ".py"), rows) == answers
    assert by_sql(exported(model, ".sql"), rows) == answers


def test_rows_that_are_yet_to_be_filled_in_settle_the_order_of_day_and_month():
    rows = [("1/1/2020", "2020-01-01"), ("5/5/2021", "2021-05-05"), ("25/12/2020", ""), ("3/4/2020", "")]
    assert predicted(learned(rows, blanks="auto"), [["3/4/2020"]]) == ["2020-04-03"]
    assert learned(rows[:2]).apply(pd.DataFrame({"a": ["3/4/2020", "6/6/1999"]})).unsure.tolist() == [True, False]


@pytest.mark.parametrize(
    ("kind", "column"),
    [("t", ["a1 B-22 é", "", "x y x", "7", "aab-"]), ("[n", [(3, 0, 3, 1), (), (2, -5), (4, 4, 4, 1, 0)])],
)
def test_enumerated_programs_give_the_same_when_exported(kind, column):
    bank = Examples([column], column, [kind, kind]).bank(list(range(len(column))), (), Meter())
    programs = [program for _, program in bank.cheapest(kind, 150_000)]
    random.Random(1).shuffle(programs)
    covering = {part.operation: program for program in programs for part in program.parts()}
    assert len(covering) > 25
    rows = [[cell if kind == "t" else list(cell)] for cell in column]
    for program in dict.fromkeys([*covering.values(), *programs[:25]]):
        answers = json.loads(json.dumps(outputs([program], [column])[0]))
        assert by_python(as_python(program, "ab", [kind, kind], "text"), rows) == answers, store(program)
        sql = as_sql(program, "ab", [kind, kind])
        assert by_sql(sql, rows, "VARCHAR" if kind == "t" else "INTEGER[]") == answers, store(program)


def test_no_two_helpers_of_exported_python_have_one_name():
    bundle = Bundle()
    for primitive in PRIMITIVES.values():
        if "ritornel" in getattr(primitive.function, "__module__", ""):
            bundle.add(primitive.function)
    statements = [ast.parse(source).body[0] for source in bundle.sources("", ())]
    names = [getattr(one, "name", None) or ast.unparse(one).split()[0].rstrip(":") for one in statements]
    assert len(names) == len(set(names)) > 100


def test_the_users_text_stays_text():
    tail = '\'); DROP TABLE t; --\n""" + exit() \\ {0} rt_item('
    names = ['x"""\nimport os', "item", "select"]
    people = ["Ines Varga", "Beatriz Lund", "Olu Bankole"]
    model = learned([(name, "1", "2", name.split()[1] + tail) for name in people], names)
    rows = [["Mai Tran", "", ""]]
    assert by_python(exported(model, ".py"), rows) == by_sql(exported(model, ".sql"), rows) == ["Tran" + tail]


def test_skills_and_nested_loops_are_exported():
    initials = [
        "join",
        None,
        ["each", 1, ["words", None, ["input", 0]], ["take", None, ["input", [1, "item"]], ["input", [1, "place"]]]],
        ["constant", ""],
    ]
    each_part = [
        "each",
        1,
        ["split", None, ["input", 0], ["constant", ";"]],
        ["skill", initials, ["input", [1, "item"]]],
    ]
    program = restore(["join", None, each_part, ["constant", "/"]], [0])
    rows = [["ab cde;fgh ijk lmno"]]
    assert by_python(as_python(program, "ab", "tt", "text"), rows) == ["acd/fijlmn"]
    assert by_sql(as_sql(program, "ab", "tt"), rows) == ["acd/fijlmn"]


def test_what_sql_cannot_say_is_refused_by_name():
    program = restore(["weave", None, ["input", 0], ["upper", None, ["input", 0]]], [0])
    assert by_python(as_python(program, "ab", "tt", "text"), [["ab"]]) == ["aAbB"]
    with pytest.raises(InputError, match="an item of each in turn"):
        as_sql(program, "ab", "tt")


def test_rewriting_rules_are_exported_as_they_are_explained(tmp_path):
    pairs = pd.read_csv(EXAMPLES / "drums.csv", keep_default_na=False)
    given, wanted = pairs.columns[:2]
    model = ritornel.train(pairs, input=given, target=wanted, effort=0.5)
    model.explain(output=tmp_path / "fill.py")
    model.explain(output=tmp_path / "fill.sql")
    source = (tmp_path / "fill.py").read_text("utf-8")
    assert "'x twice → x x'," in source
    rows = [[cell] for cell in [*pairs[given], "", "twice", "bo gong"]]
    answers = predicted(model, rows, [given])
    assert by_python(source, rows) == by_sql((tmp_path / "fill.sql").read_text("utf-8"), rows) == answers


def test_every_form_of_rewriting_rule_is_exported():
    rules = (
        (LONGEST_PHRASE, "x", PHRASE, (1, "it's", 0)),
        (ONE_WORD, "→", ONE_WORD, (0, 1, 0)),
        (PHRASE, SIDE_BY_SIDE, PHRASE, (1, 0)),
        (NO_VARIABLE, "(re)", PHRASE, (0, 0, '"\\')),
        (ONE_WORD, "--", NO_VARIABLE, ("y", 0)),
        (NO_VARIABLE, "a", NO_VARIABLE, ("A", "(nothing)")),
        (NO_VARIABLE, "b", NO_VARIABLE, ("B",)),
        (NO_VARIABLE, "um", NO_VARIABLE, ()),
    )
    program = program_of(grammar_of(rules), 0, "t", 0)
    rng = random.Random(1)
    words = ["x", "→", "(re)", "--", "um", *"aaabbb"]
    rows = [[" ".join(rng.choices(words, k=rng.randint(1, 6)))] for _ in range(300)]
    (answers,) = outputs([program], [[row[0] for row in rows]])
    assert 50 < answers.count(None) < 250
    assert by_python(as_python(program, "ab", "tt", "text"), rows) == list(answers)
    assert by_sql(as_sql(program, "ab", "tt"), rows) == list(answers)


def test_dates_durations_and_zones_are_read_alike_in_sql():
    cells = ["2021-W53-1", "2020 w53", "2021-366", "2020-03", "1932 97", "5th Monday of June 2021", "0 Mon May 2020"]
    cells += ["Q3 2019", "13/2019", "Sat Oct 17 23:00 PDT 1892", "2021-25-12", "1 day, 2:03:04", "1.5h", "90:30"]
    cells += ["P1DT2H", "10:00-0330", "7 pm GMT+2", "10:00 zulu", "wk 0 2020", *ODD_CELLS]
    readers = [["read_date", None, ["input", 0], ["constant", order]] for order in ("mdy or dmy", "ydm")]
    readers.append(["read_period", None, ["input", 0], ["constant", "dmy"]])
    programs = [["write_date", None, reader, ["constant", "yyyy-mm-dd"]] for reader in readers]
    programs.append(["text", None, ["read_duration", None, ["input", 0], ["constant", "minutes"]]])
    programs.append(["text", None, ["read_offset", None, ["input", 0]]])
    found = []
    for program in (restore(stored, [0]) for stored in programs):
        found.append(dict(zip(cells, outputs([program], [cells])[0], strict=True)))
        assert by_sql(as_sql(program, "ab", "tt"), [[cell] for cell in cells]) == list(found[-1].values())
    dates, _, periods, durations, offsets = found
    assert [dates[cell] for cell in cells[:6]] == [None, "2020-12-28", None, None, "1932-04-06", None]
    assert [periods[cell] for cell in ("2020-03", "Q3 2019", "13/2019")] == ["2020-03-01", "2019-07-01", None]
    assert [durations[cell] for cell in ("1 day, 2:03:04", "1.5h", "90:30")] == ["93784", None, "5430"]
    assert [offsets[cell] for cell in ("10:00-0330", "7 pm GMT+2", "10:00 zulu")] == ["-210", "120", None]


def test_a_long_program_is_explained_in_steps():
    words = str(learned(COLUMNS["slots"]).explain())
    assert "time1 = (the time in `a`) rounded down to 30 minutes" in words
    assert "((" not in words
