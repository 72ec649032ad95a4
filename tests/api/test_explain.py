"""What `explain` says of models without rules. The data has one planted regularity, which the right part must get."""

import json
import random
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from helpers import CYCLE, NEW_SYLLABLES, SYLLABLES, pattern_lines, quick_model, random_lines, write_lines

import ritornel
from ritornel.cli.main import run


def parts(model, data=None):
    return {part["name"]: part["bits"] for part in model.explain(data)["parts"]}


def test_an_ngram_without_an_order_is_its_arpa_file_without_that_section(tmp_path):
    lines = [[first, "x", first.upper()] for first in "abcd"] * 30
    ritornel.train(lines, model="ngram", order=3).save(tmp_path / "m")
    assert run(["convert", str(tmp_path / "m"), str(tmp_path / "a.arpa")]) == 0
    cut = re.sub(r"ngram 3=\d+\n|\\3-grams:[^\\]*", "", (tmp_path / "a.arpa").read_text())
    (tmp_path / "b.arpa").write_text(re.sub(r"(?m)^(\S+\t\S+ \S+)\t\S+$", r"\1", cut))
    with_it, without = (ritornel.load(tmp_path / f"{name}.arpa").evaluate(lines)["bits_per_symbol"] for name in "ab")
    found = parts(ritornel.load(tmp_path / "m"), lines)["the 3-grams and any longer"]
    assert found == pytest.approx(without - with_it, abs=1e-4)
    assert found > 2 / 4  # two bits, on one symbol in four


def test_a_network_owes_novel_repeats_to_its_head_and_order_to_its_core():
    repeats = quick_model(pattern_lines("ABCABC", SYLLABLES, 300), hidden=16, epochs=12, relations="repeat")
    assert parts(repeats, pattern_lines("ABCABC", NEW_SYLLABLES, 20))["the repeat head's votes"] > 0.5
    found = parts(quick_model(CYCLE, model="lstm", relations="repeat", hidden=16, epochs=30))
    assert found["the lstm core"] > 0.5
    assert found["the repeat head's votes"] < 0.1


def test_a_classifier_is_measured_on_labelled_data(tmp_path):
    rows = [f"{' '.join(line)},{name}\n" for name in ("ABA", "ABB") for line in pattern_lines(name, SYLLABLES, 100)]
    (path := tmp_path / "a.csv").write_text("".join(["text,kind\n", *rows]))
    model = quick_model(path, text="text", label="kind", relations="rbp2", epochs=20)
    assert "the comparisons" in str(model.explain())
    assert model.explain(path)["unit"] == "label"
    assert parts(model, path)["the comparisons"] > 0.5


def test_a_log_owes_to_the_column_that_decides_its_next_event():
    rng = random.Random(0)
    cases = [(case, rng.choice("xy"), rng.choice("pq")) for case in range(300)]
    rows = [(case, step, route, noise) for case, route, noise in cases for step in ("open", f"to {route}")]
    log = pd.DataFrame(rows, columns=["case", "step", "route", "noise"])
    model = quick_model(log, sequence="case", symbol="step", attributes="route,noise", hidden=16, epochs=20, batch=32)
    found = parts(model, log)
    assert found["the column route"] > 0.25 > 0.05 > abs(found["the column noise"])  # a bit, on one symbol in three
    assert {"name": "the column route"} in model.explain()["parts"]


def test_ppm_owes_a_new_motif_to_its_short_term_model():
    model = ritornel.train(CYCLE, model="ppm", models="both")
    known, new = parts(model, CYCLE[:8]), parts(model, [list("hfdb" * 10)])
    assert known["the long-term model"] > 1 > known["the short-term model"]
    assert new["the short-term model"] > new["the long-term model"]


def test_a_melody_model_owes_a_new_motif_to_echoes():
    rng = random.Random(0)
    tunes = [[str(pitch) for pitch in rng.sample(range(55, 80), 4)] * 6 for _ in range(70)]
    found = parts(ritornel.train(tunes[:60], tokens="pitch", epochs=6, threads=1), tunes[60:])
    assert max(found, key=found.get) == "pitch: echoes of the melody so far"


def test_a_mixture_without_one_of_two_members_is_the_other():
    short, long = (ritornel.train(CYCLE, model="ngram", order=order) for order in (1, 2))
    mixture = ritornel.mix([short, long], tune=CYCLE[:8] + random_lines(count=4))
    found = mixture.explain(CYCLE)
    alone = [own.evaluate(CYCLE)["bits_per_symbol"] for own in (long, short)]
    assert [found["bits"] + part["bits"] for part in found["parts"]] == pytest.approx(alone, abs=1e-4)
    assert [member["kind"] for member in found["members"]] == ["ngram", "ngram"]


def test_the_command_writes_each_format(tmp_path, capsys):
    ritornel.train(CYCLE, model="ngram", order=2).save(model := tmp_path / "m")
    for name in "a.txt", "a.svg", "a.PNG", "a.dot", "a.json":
        assert run(["explain", str(model), "-o", str(tmp_path / name)]) == 0
        assert capsys.readouterr().out == (tmp_path / "a.txt").read_text("utf-8")
    assert run(["explain", str(model), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found == json.loads((tmp_path / "a.json").read_text()) == ritornel.load(model).explain()
    assert (found["kind"], found["states"], found["rules"]) == ("ngram", 0, [])
    assert "2-grams" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["-o", "a.pdf"], "unknown format"), (["--lowercase"], "need DATA"), (["empty.txt"], "empty.txt")],
)
def test_mistakes_are_named(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "empty.txt", [])
    ritornel.train(CYCLE, model="ngram").save("m")
    assert run(["explain", "m", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_each_seed_is_explained():
    found = quick_model(seeds=[1, 2], epochs=1).explain()
    first, second = found["seeds"]
    assert first["bits"] != second["bits"]
    assert f"Seed {second['seed']}" in str(found)
