"""Abbadingo and PAutomaC files, as competitions and FlexFringe's users write them."""

import gzip

import pytest

from ritornel import InputError
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources

STRINGS = [["a", "b"], [], ["b"]]
LABELLED = "3 2\n1 2 a b\n0 0\n1 1 b\n"


def read(tmp_path, content, **options):
    (tmp_path / "train.dat").write_bytes(content.encode() if isinstance(content, str) else content)
    return list(Sources(tmp_path / "train.dat").read(Reading(**options)))


@pytest.mark.parametrize(
    "content",
    [
        LABELLED,
        LABELLED.replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(LABELLED.encode("utf-8-sig"), mtime=0),  # the bytes name the test, alike in every worker
        "\n 3\t2 \n\n1\t2\ta b \n0 0\n1 1  b",
        "3 2:d/x\n1 2:7 a:0.5 b:1,2\n0 0:7\n1 1:8 b:3/out\n",
    ],
)
def test_strings_and_labels(tmp_path, content, caplog):
    records = read(tmp_path, content, label="label")
    assert [(record.symbols, record.label) for record in records] == list(zip(STRINGS, "101", strict=True))
    assert not caplog.text


@pytest.mark.parametrize(
    "content", ["3 2\n2 a b\n0\n1 b\n", "3 2\n1 2 a b\n1 0\n1 1 b\n", "3 2\n-1 2 a b\n-1 0\n-1 1 b"]
)
def test_strings_alone(tmp_path, content, caplog):
    assert [(record.symbols, record.row) for record in read(tmp_path, content)] == list(
        zip(STRINGS, [2, 3, 4], strict=True)
    )
    assert not caplog.text


@pytest.mark.parametrize("pairs", [1, 3000])
def test_a_wrong_count_is_warned_of(tmp_path, caplog, pairs):
    assert len(read(tmp_path, "9000 4\n" + "1 3 0 1 3\n0 1 2\n" * pairs)) == 2 * pairs
    assert f"counts 9,000 strings, and there are {2 * pairs:,}" in caplog.text


@pytest.mark.parametrize(("labels", "learned"), [("1 0 1", "ac"), ("-1 1 1", "bc"), ("0 0 0", "abc"), ("0 1 2", "abc")])
def test_strings_outside_the_language_are_no_examples(tmp_path, labels, learned):
    lines = [f"{label} 1 {symbol}\n" for label, symbol in zip(labels.split(), "abc", strict=True)]
    assert len(read(tmp_path, "3:d/site 3\n" + "".join(lines))) == 3
    assert "".join(record.symbols[0] for record in Sources(tmp_path / "train.dat").examples(Reading())) == learned


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("21 2\n" + "1 1 a\n" * 20 + "0 3 a b\n", r"line 22: the length"),
        ("3 2\n1 1 a\n0 0\n-1 1 b\n", r"line 4: .* unknown"),
        ("2 2\n2 a b\n1 a\n", "no labels"),
    ],
)
def test_faults(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content, label="label")


def test_as_text_keeps_the_numbers(tmp_path):
    assert read(tmp_path, LABELLED, as_text=True)[1].symbols == ["1", "2", "a", "b"]
