import random
from pathlib import Path

import pytest

import ritornel
from ritornel.cli.main import run
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources

WHOLE = Reading().updated({"per_file": True})


def texts_of(data):
    texts = {}
    for record in Sources(data).read(WHOLE):
        name = Path(record.name).name
        texts[name] = texts.get(name, "") + "".join(record.symbols)
    return texts


def test_each_file_is_one_sequence_whatever_its_suffix(tmp_path):
    files = {"a.csv": "x,y\n1,2\n", "b.json": '{"a": 1}', "c.xml": "<s>\n</s>", "d": "ab\n" * 20_000, "e.abc": ""}
    for name, text in (files | {"README.md": "About them.", ".hidden": "?"}).items():
        (tmp_path / name).write_text(text)
    assert texts_of(tmp_path) == files


def test_line_ends_and_a_byte_order_mark_make_no_difference(tmp_path):
    (tmp_path / "windows").write_bytes(b"\xef\xbb\xbfa\r\nb\r\n")
    assert texts_of(tmp_path) == {"windows": "a\nb\n"}


@pytest.mark.parametrize("option", [{"tokens": "words"}, {"continuous": True}, {"text": "body"}, {"label": "y"}])
def test_options_of_lines_and_tables_are_refused(option):
    with pytest.raises(ritornel.InputError, match="--per-file reads each file as characters"):
        Reading().updated({"per_file": True} | option)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Of files whose lines are all `ab`."""
    folder = tmp_path_factory.mktemp("lines")
    rng = random.Random(0)
    for number in range(40):
        (folder / f"{number}.log").write_text("ab\n" * rng.randint(1, 9))
    return ritornel.train(folder, per_file=True, threads=1)


def test_check_names_the_file_line_and_column(model, tmp_path):
    files = {"1": "ab\nab\n", "2": "ab\nab\naa\n", "3": "ab\na", "4": "ab\n" * 20_000 + "abb\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    table = model.check(tmp_path)
    assert table["source"].tolist() == [str(tmp_path / name) for name in files]
    assert table["valid"].tolist() == [True, False, False, False]
    assert table[["line", "column"]][1:].to_numpy().tolist() == [[3, 2], [2, 2], [20_001, 3]]
    assert table["reason"][1].endswith("but it has “a” at line 3, column 2.")
    assert table["reason"][2].endswith("but the file ends at line 2, column 2.")


def test_generate_writes_a_file_for_each_sample_and_replaces_none(model, tmp_path, capsys):
    model.save(tmp_path / "model")
    command = ["generate", str(tmp_path / "model"), "-n", "10", "--seed", "1", "-o", str(tmp_path / "samples")]
    assert run(command) == 0
    assert list(texts_of(tmp_path / "samples"))[::9] == ["sample-01", "sample-10"]
    assert model.check(tmp_path / "samples")["valid"].all()
    assert run(command) == 2
    assert "exists already" in capsys.readouterr().err
