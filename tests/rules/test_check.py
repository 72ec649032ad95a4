import io
import itertools
import random
import sys
from pathlib import Path

import pandas as pd
import pytest
from aalpy.utils import load_automaton_from_file
from helpers import CYCLE, write_lines

import ritornel
from ritornel.cli.main import run

BLOCKS = Path(__file__).parents[2] / "examples" / "blocks.txt"
PATHS = [["open", "check", "close"], ["open", "check", "audit", "close"]]
REBER = [{"T": 1, "P": 2}, {"S": 1, "X": 3}, {"T": 2, "V": 4}, {"X": 2, "S": 5}, {"P": 3, "V": 5}]


@pytest.fixture(scope="module")
def blocks():
    return ritornel.train(BLOCKS, threads=1)


@pytest.fixture(scope="module")
def process():
    rows = [(case, step) for case in range(60) for step in PATHS[case % 2]]
    return ritornel.train(pd.DataFrame(rows, columns=["case", "step"]), sequence="case", symbol="step", threads=1)


def test_the_reason_names_the_law_what_was_expected_and_what_came(blocks):
    table = blocks.check([line.split() for line in ["begin x end x", "begin x end y", "begin x", ""]])
    assert table.valid.tolist() == [True, False, False, False]
    assert table.broke_at.tolist() == [pd.NA, 4, 3, 1]
    assert table.reason[0] == ""
    assert table.reason[1].endswith("the machine expects “x” (the top of the stack), but symbol 4 is “y”.")
    assert table.reason[2].endswith("expects “begin” or “end”, but the sequence ends after 2 symbols.")
    assert table.reason[3].endswith("expects “begin”, but the sequence is empty.")


def test_score_and_check_agree(blocks):
    rng = random.Random(0)
    lines = [rng.choices(["begin", "end", "x", "if"], k=rng.randint(0, 4)) for _ in range(300)]
    pd.testing.assert_series_equal(blocks.check(lines).broke_at, blocks.score(lines, by="sequence").broke_at)


def test_any_number_of_novel_names_keeps_the_rule(blocks):
    names = [f"n{number}" for number in range(5000)]
    line = [word for name in names for word in ("begin", name)] + [w for name in names[::-1] for w in ("end", name)]
    assert blocks.check([line, [*line[:-1], "n1"]]).valid.tolist() == [True, False]
    assert blocks.score([line], by="sequence").broke_at.isna().all()


def test_the_headline_counts_the_held_out_sequences(blocks):
    assert str(blocks.explain()).startswith("The rule is exact on 4 held-out sequences.\n")
    lines = PATHS * 100
    lines[::10] = [["open", "close", "check", "close"][: 2 + n % 3] + ["open"] * (n % 7) for n in range(20)]
    damaged = ritornel.train(lines, model="machine", rounds=1, threads=1, valid=[*PATHS * 9, ["close"], ["check"]])
    assert damaged.explain()["headline"] == "The rule is approximate: it failed on 2 of 20 held-out sequences (10%)."


def test_the_rules_own_sentences_have_the_constraint(blocks):
    assert any("expects the top of the stack" in rule["words"] for rule in blocks.explain()["rules"])


def test_a_tables_own_columns_come_back(blocks):
    table = pd.DataFrame({"id": [7, 8], "code": ["begin a end a", "end"], "valid": ["?", "?"]}, index=["p", "q"])
    found = blocks.check(table, text="code")
    pd.testing.assert_frame_equal(found[table.columns], table)
    assert found.ritornel_valid.tolist() == [True, False]


def test_a_stored_model_lists_an_exception_by_its_row_and_not_by_its_case(tmp_path):
    rows = [f"{case},{step}" for case in range(200) for step in PATHS[0]] + ["jane@example.org,close"]
    (path := tmp_path / "a.csv").write_text("\n".join(["case,step", *rows, ""]))
    model = ritornel.train(path, sequence="case", symbol="step", threads=1)
    assert [note.split(": ")[0] for note in model.explain()["uncovered"]] == [f"{path}:602"]
    model.save(tmp_path / "m")
    assert b"jane" not in (tmp_path / "m").read_bytes()


def test_a_case_is_named_with_the_row_that_broke_the_rule(process, tmp_path):
    (path := tmp_path / "a.csv").write_text("case,step\nA,open\nB,open\nB,close\nA,check\n")
    table = process.check(path).set_index("sequence")
    assert table.broke_row.to_dict() == {"A": 5, "B": 4}
    assert process.check(path, unfinished=True).valid.tolist() == [True, False]


@pytest.mark.parametrize(("line", "status"), [("begin a end a", 0), ("begin a end b", 1)])
def test_the_exit_status_says_whether_all_are_valid(blocks, tmp_path, capsys, line, status):
    blocks.save(tmp_path / "m")
    assert run(["check", str(tmp_path / "m"), write_lines(tmp_path / "a.txt", [line.split()])]) == status
    assert capsys.readouterr().out.startswith("source\tsequence\tvalid\tbroke_at\treason\n")


def test_a_model_without_a_rule_is_an_error(tmp_path, capsys):
    ritornel.train(CYCLE, model="ngram").save(tmp_path / "m")
    assert run(["check", str(tmp_path / "m"), write_lines(tmp_path / "a.txt", CYCLE)]) == 2
    assert "has no rule" in capsys.readouterr().err


def test_follow_answers_each_event_of_interleaved_cases(process, monkeypatch):
    log = b"case,step\nA,open\nB,open\nA,check\nB,close\nA,close\nB,check\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(log))))
    table = pd.concat(process.check("-", follow=True))
    assert "".join(table.case) == "ABABAB"
    assert table.valid.tolist() == [True, True, True, False, True, False]


def reber(rng):
    state, line = 0, []
    while state < len(REBER):
        line.append(rng.choice(list(REBER[state])))
        state = REBER[state][line[-1]]
    return line


def is_reber(line):
    state = 0
    for symbol in line:
        if state == len(REBER) or symbol not in REBER[state]:
            return False
        state = REBER[state][symbol]
    return state == len(REBER)


def test_samples_keep_the_rule_even_when_hot_or_short(caplog):
    rng = random.Random(0)
    model = ritornel.train([reber(rng) for _ in range(200)], threads=1)
    assert model.explain()["states"] == 6 and not model.explain()["memories"]
    for options in {}, {"temperature": 5}, {"length": 5}:
        assert all(map(is_reber, model.generate(count=200, seed=0, **options)))
    assert not caplog.text
    model.generate(["X"])
    assert "the prefix breaks the rule" in caplog.text


@pytest.mark.parametrize(
    ("column", "labels"), [("label", [0, 1]), ("label", ["reject", "accept"]), ("is_anomaly", [True, False])]
)
def test_the_label_that_says_yes_is_the_valid_one_and_aalpy_accepts_it(tmp_path, column, labels):
    words = ["".join(word) for size in range(7) for word in itertools.product("ab", repeat=size)]
    table = pd.DataFrame({"text": map(list, words), column: [labels["bb" in word] for word in words]})
    model = ritornel.train(table, text="text", label=column, threads=1)
    assert model.check(table).valid.tolist() == ["bb" in word for word in words]
    model.explain(output=tmp_path / "m.dot")
    dfa = load_automaton_from_file(tmp_path / "m.dot", "dfa")
    assert dfa.execute_sequence(dfa.initial_state, "abba") == [False, False, True, True]
