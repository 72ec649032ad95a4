import base64
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from helpers import quick_model, random_lines, write_lines

import ritornel
from ritornel.cli.main import run

HOSTILE = ["<script>alert(1)</script>", "$x^$", "\x1b[31m", "猫", "a", "猫"]


def page_of(model, lines, folder):
    model.save(folder / "m")
    assert run(["report", str(folder / "m"), write_lines(folder / "a.txt", lines), "-o", str(folder / "a.html")]) == 0
    page = (folder / "a.html").read_text("utf-8")
    pictures = re.findall(r'alt="([^"]*)" src="data:image/svg\+xml;base64,([^"]*)"', page)
    return page, {title: "".join(ElementTree.fromstring(base64.b64decode(svg)).itertext()) for title, svg in pictures}


@pytest.mark.parametrize(
    ("options", "title"),
    [
        ({"epochs": 9, "batch": 16}, "What the repeat head pointed at"),
        ({"memory": "symbol-stack", "steps": 3, "restarts": 1, "epochs": 1}, "What the memories did"),
    ],
)
def test_users_text_stays_text_on_the_page_and_in_its_pictures(tmp_path, options, title):
    page, pictures = page_of(ritornel.train(random_lines(), hidden=7, threads=1, **options), [HOSTILE, []], tmp_path)
    assert "&lt;script&gt;" in page
    assert not re.search("<script|\x1b|https?://", page)
    assert "$x^$" in pictures[title]
    assert ("Learning curve" in pictures) == (options["epochs"] > 1)


def test_melodies_get_a_piano_roll(tmp_path):
    tunes = random_lines(["60", "62", "67"])
    _, pictures = page_of(ritornel.train(tunes, model="ppm", tokens="pitch"), tunes[:2], tmp_path)
    assert list(pictures) == ["Melody 1", "Melody 2"]


def test_the_drawn_shares_are_part_of_the_symbols_probability():
    model = quick_model(reach=3)
    votes = model.trace(["x", "y", "z", "w", "y"]).votes
    assert (votes[4] > 0).tolist() == [True, True, True]  # for w, z and y; x is out of reach
    probability = model.predict(["x", "y", "z", "w"], top=99).set_index("symbol").probability
    assert probability["y"] - probability["x"] == pytest.approx(votes[4, 2], abs=1e-5)


def test_equal_cases_are_counted_and_an_odd_one_shows_what_was_expected(tmp_path):
    def log(cases):
        rows = [(case, step, 3600 * hour) for case, steps in enumerate(cases) for step, hour in steps]
        return pd.DataFrame(rows, columns=["case", "step", "when"])

    usual = [("open", 0), ("check", 1), ("pay", 3)]
    options = {"sequence": "case", "symbol": "step", "time": "when", "epochs": 60, "batch": 32, "refit": False}
    quick_model(log([usual] * 40), **options).save(tmp_path / "m")
    log([usual] * 7 + [[("open", 0), ("<b>", 1), ("pay", 3)], [*usual[:2], ("pay", 49)]]).to_csv(tmp_path / "a.csv")
    assert run(["report", str(tmp_path / "m"), str(tmp_path / "a.csv"), "-o", str(tmp_path / "a.html")]) == 0
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "<b>8 cases</b>" in page and re.search(r"&lt;b&gt;</td><td>[\d.]+ bits; expected <b>check</b>", page)
    assert re.search(r"2 days, 1:00:00.*the usual wait is <b>(1:59|2:00):", page)
