import base64
import re
from xml.etree import ElementTree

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
