"""Text files as programs and people leave them."""

import re

import pytest

import ritornel


@pytest.fixture
def saved(tmp_path):
    def save(*lines, name="train.txt"):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return tmp_path / name

    return save


def trained(data, **options):
    return ritornel.train(data, model="ngram", order=2, threads=1, **options)


def advised(message):
    return re.search('--tokens "(.*?)"', message)[1]


@pytest.mark.parametrize("line", ["['log in', 'pay']", "('log in', 'pay')", "['log in' 'pay']", 'c("log in","pay")'])
def test_printed_lists_are_refused_with_the_tokens_that_read_them(saved, line):
    path = saved(line, "[]", line)
    with pytest.raises(ritornel.InputError, match="list of symbols or a text") as refusal:
        trained(path)
    assert sorted(trained(path, tokens=advised(str(refusal.value))).vocabulary) == ["log in", "pay"]


def test_nested_lists_are_text(saved):
    assert "[" in "".join(trained(saved("['a', 'b']", "['a', ['b']]")).vocabulary)


@pytest.mark.parametrize("line", ["{log-in,pay}", "[log-in;pay]", "log-in->pay", "log-in-->pay", "log-in→pay"])
def test_joined_words_get_the_tokens_that_split_them(saved, caplog, line):
    path = saved(line, line)
    trained(path)
    assert sorted(trained(path, tokens=advised(caplog.text)).vocabulary) == ["log-in", "pay"]
