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


def test_punctuation_that_was_never_seen_leaves_its_word_known(saved, tmp_path):
    path = saved("owls eat mice", "hens eat corn")
    item = saved("(owls) eat corn, mice.x", name="item.txt")
    trained(path).save(tmp_path / "m.model")
    model = ritornel.load(tmp_path / "m.model")
    table = model.score(item)
    assert table["symbol"][table["novel"] == 1].tolist() == ["(", ")", ",", "mice.x"]
    assert model.score(item, by="sequence")["surprisal"].sum() == pytest.approx(table["surprisal"].sum())
    assert "corn," in trained(path, tokens="whitespace").score(item)["symbol"].tolist()
    assert "corn," in trained(saved("owls eat corn .")).score(item)["symbol"].tolist()


def test_a_copy_of_the_validation_file_is_not_trained_on(saved):
    data = [saved("a b"), saved("x y", name="copy.txt")]
    assert trained(data, valid=saved("x y", name="valid.txt")).vocabulary == ["a", "b"]
