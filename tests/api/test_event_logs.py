"""Logs whose events have attributes and times."""

import functools
import itertools
import json
import random
import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from helpers import quick_model

import ritornel
from ritornel.cli.main import run
from ritornel.errors import InputError

COLUMNS = {"sequence": "case", "symbol": "step", "time": "when", "attributes": "who,amount,case:kind"}
HOUR = 3600


def log(cases=300, people="ABCDEFGHIJ", seed=0):
    """A claim is rechecked if one person did two steps, and audited if it is large. Rush claims are paid in an hour."""
    rng, rows = random.Random(seed), []
    for case in range(cases):
        kind, amount, now = rng.choice(["rush", "plain"]), rng.randint(1, 1000), 1.7e9 + rng.random() * 3e6
        first, second, third = rng.sample(people, 3)
        third = rng.choice([first, third])
        steps = [("call" if kind == "rush" else "mail", first), ("note", second), ("check", third)]
        steps += [("recheck", second)] * (first == third) + [("sign", "")] + [("audit", "")] * (amount > 600)
        for step, who in [*steps, ("pay", "")]:
            now += rng.uniform(0.8, 1.2) * (600 if step != "pay" else HOUR if kind == "rush" else 48 * HOUR)
            when = pd.Timestamp(round(now), unit="s").isoformat()
            rows.append((f"c{case}", step, when, who, amount if step == "sign" else "", kind))
    return pd.DataFrame(rows, columns=["case", "step", "when", "who", "amount", "case:kind"]).sort_values("when")


@functools.cache
def model():
    return ritornel.train(log(), hidden=32, epochs=40, refit=False, threads=1, **COLUMNS)


def test_categories_numbers_and_the_identity_of_people_never_seen_decide_the_next_step():
    scores = model().score(log(60, "stuvwxyz", seed=1), detail=True)
    after = scores.symbol.shift()
    for chosen in scores.position == 1, after == "check", after == "sign":
        assert (scores["rank"][chosen] == 1).mean() > 0.93


def test_nothing_that_comes_later_moves_a_prediction():
    data = log(20, seed=2)
    step = data.groupby("case").cumcount()
    changed = data.copy()
    changed.loc[step >= 2, ["who", "amount", "case:kind"]] = "Z", 7, "other"
    changed.loc[step >= 2, "when"] = "2030" + data.when.str[4:]
    changed.loc[step >= 3, "step"] = "mail"
    one, other = (model().score(own, distribution=True, detail=True) for own in (data, changed[step < 5]))
    figures = [name for name in one if name.startswith("p(")] + ["usual_seconds"]
    early = (own[figures][own.position <= 3] for own in (one, other))
    np.testing.assert_allclose(*early, rtol=1e-3, atol=1e-5)
    assert not np.allclose(one[one.position == 4].entropy, other[other.position == 4].entropy, atol=0.01)


def test_times_are_predicted_with_an_interval_and_so_is_the_rest():
    data = log(40, seed=3)
    pay, open_cases = data[data.step == "pay"].set_index("case"), data[data.step != "pay"]
    found = model().predict(data=open_cases, top=1, rest=True).set_index("sequence")
    expected = np.where(pay["case:kind"][found.index] == "rush", HOUR, 48 * HOUR)
    for name in "seconds", "remaining_seconds":
        assert np.median(abs(found[name] / expected - 1)) < 0.15
        assert (found[f"{name}_low"] < found[name]).all() and (found[name] < found[f"{name}_high"]).all()
    rests = model().predict(data=data[data.step.isin(["call", "mail", "note", "check"])], top=1, rest=True)
    assert {tuple(rest[:1]) for rest in rests.rest} == {("recheck",), ("sign",)}
    assert all(rest[-1] == "pay" for rest in rests.rest) and 0.4 < rests.rest_probability.mean() < 0.85


def test_the_totals_are_the_errors_of_what_predict_gives():
    case = log(1, seed=4)
    seconds = (pd.to_datetime(case.when) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    found = pd.concat(model().predict(data=case[:count], top=1) for count in range(1, len(case) + 1))
    totals = model().evaluate(case)
    assert totals["seconds_error"] == pytest.approx(abs(found.seconds[:-1] - np.diff(seconds)).mean(), rel=0.01)
    errors = abs(found.remaining_seconds - (seconds[-1] - seconds))
    assert totals["remaining_seconds_error"] == pytest.approx(errors.mean(), rel=0.01)


def test_crossval_gives_the_errors_of_times():
    totals = ritornel.crossval(log(20), folds=2, epochs=1, hidden=4, threads=1, **COLUMNS).totals
    low, high = sorted(fold["remaining_seconds_error"] for fold in totals["by_fold"])
    assert 0 < low < totals["remaining_seconds_error"] < high and totals["seconds_error"] > 0


@pytest.mark.parametrize(("kind", "seconds"), [("rush", 48 * HOUR), ("plain", HOUR), ("plain", 4000 * HOUR)])
def test_an_event_far_too_early_or_late_stands_out(kind, seconds):
    data = log(40, seed=5)
    before, last = data.index[data.case == data.case[data["case:kind"] == kind].iloc[0]][-2:]
    data.loc[last, "when"] = (pd.Timestamp(data.when[before]) + pd.Timedelta(seconds=seconds)).isoformat()
    assert model().score(data, by="row").time_surprisal.idxmax() == last
    cases = model().score(data, by="sequence").set_index("sequence")
    assert cases.max_time_surprisal.idxmax() == data.case[last]


def test_a_stream_and_a_saved_model_score_as_the_table_does(tmp_path):
    case, stream = log(1, "xyz", seed=6), model().stream()
    model().save(tmp_path / "model")
    fed = [stream.feed(row.pop("step"), **row) for row in case.drop(columns="case").to_dict("records")]
    np.testing.assert_allclose([*fed, stream.end()], ritornel.load(tmp_path / "model").score(case).surprisal, atol=1e-3)
    with pytest.raises(InputError, match="whom"):
        stream.feed("call", whom="A")


def test_the_way_of_saving_changes_no_score(tmp_path):
    data = log(5, seed=7)
    data.to_csv(tmp_path / "log.csv", index=False, sep=";")
    rows = [pd.Series({name: cell for name, cell in row.items() if cell != ""}) for _, row in data.iterrows()]
    (tmp_path / "log.jsonl").write_text("\n".join(row.to_json() for row in rows))
    typed = data.assign(when=pd.to_datetime(data.when), amount=pd.to_numeric(data.amount))
    figures = ["surprisal", "time_surprisal"]
    for saved in tmp_path / "log.csv", tmp_path / "log.jsonl", typed:
        np.testing.assert_allclose(model().score(saved)[figures], model().score(data)[figures], atol=1e-4)


def test_a_column_that_gives_the_outcome_away_is_named(caplog):
    data = log(200)
    data = data[(data.step != "pay") | data.case.str.endswith(("1", "2", "3"))]
    cases, end = data.groupby("case"), data.groupby("case").when.transform("last")
    data = data.assign(then=cases.step.shift(-1), result=cases.step.transform("last"), closed=end, serial=data.index)
    quick_model(data, **COLUMNS | {"attributes": "who,serial,then,result,closed"}, epochs=1)
    assert [message.partition(";")[0] for message in caplog.messages] == [
        "the column 'then' gives away the next event",
        "the column 'result' gives away how a case ends",
        "the column 'closed' gives away when a case ends",
    ]


def test_columns_that_go_unread_are_named(caplog):
    ritornel.train(log(5), model="ppm", **COLUMNS)
    model().score(log(2), attributes="who")
    assert "only a network reads" in caplog.text and "--attributes amount, --attributes case:kind, and" in caplog.text


def piped(monkeypatch, *pieces):
    """Standard input gives one of the `pieces` at each read. Returns those that are still to come."""
    waiting = [piece.encode() if isinstance(piece, str) else piece for piece in pieces]
    buffer = SimpleNamespace(read1=lambda _: waiting.pop(0) if waiting else b"")
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=buffer))
    return waiting


@pytest.mark.parametrize("kind", ["csv", "utf-16", "jsonl", "ppm", "ngram"])
def test_interleaved_cases_that_arrive_in_pieces_score_as_from_a_file(monkeypatch, kind):
    data = log(25, "xyzé", seed=8).replace({"note": "memo"})
    counted = kind in ("ppm", "ngram")
    own = ritornel.train(log(20), model=kind, **COLUMNS) if counted else model()
    lines = (json.dumps({name: cell for name, cell in row.items() if cell != ""}) for row in data.to_dict("records"))
    text = "\n".join(lines) if kind == "jsonl" else data.to_csv(index=False, lineterminator="\r\n")
    whole = text.encode("utf-16" if kind == "utf-16" else "utf-8")
    cuts = sorted({0, len(whole), *random.Random(0).sample(range(2, len(whole)), 25)})
    piped(monkeypatch, *(whole[start:stop] for start, stop in itertools.pairwise(cuts)))
    found, expected = pd.concat(own.follow("-", by="row", detail=True)), own.score(data, by="row", detail=True)
    assert found[["sequence", "position"]].to_numpy().tolist() == expected[["sequence", "position"]].to_numpy().tolist()
    figures = ["surprisal", "entropy"] + ["time_surprisal"] * (not counted)
    np.testing.assert_allclose(found[figures], expected[figures], atol=2e-3)


def test_each_row_is_answered_before_the_next_comes_and_a_malformed_one_is_passed_over(monkeypatch, caplog):
    header, *rows = log(1).to_csv(index=False).splitlines(keepends=True)
    waiting = piped(monkeypatch, header + rows[0], 'c0,"x\n' + rows[1] + "c0,note,soon\n,,,,,,,7\n" + rows[2], rows[3])
    tables = model().follow("-")
    assert (next(tables).row.tolist(), len(waiting)) == ([2], 2)
    assert pd.concat(tables)[["row", "position"]].to_numpy().tolist() == [[4, 2], [7, 3], [8, 4]]
    assert [re.search(r"line (\d)", message)[1] for message in caplog.messages] == ["3", "5", "6"]
    piped(monkeypatch, header.replace("who", "by") + rows[0])
    with pytest.raises(InputError, match="who"):
        next(model().follow("-"))


def test_a_case_that_was_put_out_of_memory_goes_on_where_it_was(monkeypatch):
    data = log(12).sort_index()
    data = data.iloc[np.argsort(data.groupby("case").cumcount(), kind="stable")]
    piped(monkeypatch, *data.to_csv(index=False).splitlines(keepends=True))
    found, expected = pd.concat(model().follow("-", cases=3)), model().score(data, by="row")
    figures = ["position", "surprisal", "time_surprisal"]
    np.testing.assert_allclose(found[figures], expected[figures], atol=1e-3)


def test_a_file_is_followed_as_it_grows_and_when_it_is_replaced(tmp_path):
    header, *rows = log(1).to_csv(index=False).splitlines(keepends=True)
    (path := tmp_path / "log.csv").write_text(header + rows[0] + rows[1][:9])
    tables = model().follow(path)
    assert next(tables).position.tolist() == [1]
    with path.open("a") as file:
        file.write(rows[1][9:])
    assert next(tables).position.tolist() == [2]
    path.rename(tmp_path / "old.csv")
    path.write_text(header + rows[2])
    assert next(tables).position.tolist() == [3]
    tables.close()


def test_the_command_follows_lines_of_text(tmp_path, monkeypatch):
    (own := ritornel.train([list("abcd")], model="ppm")).save(tmp_path / "model")
    piped(monkeypatch, "a b\n\nc", " d\n")
    assert run(["score", f"{tmp_path}/model", "-", "--follow", "--by", "sequence", "-o", f"{tmp_path}/out.csv"]) == 0
    expected = own.score([["a", "b"], [], ["c", "d"]], by="sequence").surprisal
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv").surprisal, expected, atol=1e-4)


def test_an_activity_never_seen_is_odder_than_known_ones_out_of_place():
    data = log(30, seed=9)
    notes = data.index[data.step == "note"]
    data.loc[notes, "step"] = ["bribe", "pay", "audit"] * 10
    bits = model().score(data, by="row").loc[notes].groupby("step").surprisal.median()
    assert bits["bribe"] > max(bits["pay"], bits["audit"], 16)


def test_init_learns_new_activities_and_values_and_keeps_the_old():
    newer = log(150, seed=10).replace({"rush": "web", "call": "form"})
    tuned = ritornel.train(newer, init=model(), epochs=25, refit=False, threads=1)
    assert tuned.vocabulary == [*model().vocabulary, "form"]
    scores = tuned.score(log(40, seed=11).replace({"rush": "web", "call": "form"}), detail=True)
    assert (scores["rank"] == 1).mean() > 0.97 and not scores.novel.any()
    old = tuned.score(log(40, seed=11), detail=True)
    assert (old["rank"][old.position > 1] == 1).mean() > 0.97
    assert ritornel.train(newer, init=model(), alphabet=model().vocabulary, epochs=1).vocabulary == model().vocabulary


@pytest.mark.parametrize("options", [{}, {"classes": 3}, {"embedding": 5, "time": None, "attributes": "amount"}])
def test_a_network_that_has_grown_predicts_the_known_as_it_did(options):
    start, newer = quick_model(log(30), **COLUMNS | options), log(30, "ABCxyz").replace({"call": "form", "pay": "wire"})
    tuned = ritornel.train(
        newer.assign(site="a"), init=start, rate=1e-9, epochs=1, **COLUMNS | {"attributes": "site,who,amount,case:kind"}
    )
    data = log(3, "ABCxyz", seed=1).assign(site="a")
    one, other = (own.score(data, distribution=True)[["p(note)", "p(sign)"]].to_numpy() for own in (start, tuned))
    np.testing.assert_allclose(one[:, 0] / one[:, 1], other[:, 0] / other[:, 1], rtol=0.05)
    assert {"form", "wire"} < set(tuned.vocabulary) and "time_surprisal" in tuned.score(data)


def test_ppm_counts_the_new_activities_of_init():
    tuned = ritornel.train([list("axb")] * 5, init=ritornel.train([list("ab")] * 3, model="ppm"), model="ppm")
    assert tuned.predict(["a"]).symbol[:2].tolist() == ["x", "b"]


def test_times_that_look_like_a_spreadsheets_days_are_refused():
    data = log(1)
    with pytest.raises(ritornel.InputError, match="--time-unit days"):
        model().score(data.assign(when=45_000 + np.arange(len(data)) / 7))
