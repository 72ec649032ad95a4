import pytest

import ritornel
from ritornel.api.parts import members
from ritornel.data.reading import Reading


def trained(tmp_path, *lines, **options):
    (tmp_path / "train.txt").write_text("\n".join(lines), encoding="utf-8")
    return ritornel.train(tmp_path / "train.txt", model="ngram", order=2, **options)


def bits(tmp_path, model, *lines, **options):
    """Of each line, by the loop for any model, with which the one for n-grams must agree."""
    (tmp_path / "text.txt").write_text("\n".join(lines), encoding="utf-8")
    totals = model.score(tmp_path / "text.txt", **options).groupby("row")["surprisal"].sum().tolist()
    assert model.score(tmp_path / "text.txt", by="sequence", **options)["surprisal"].tolist() == pytest.approx(totals)
    return totals


def test_lowercase_finds_words_that_the_model_has_in_capitals(tmp_path):
    model = trained(tmp_path, "THE OWL", "THE OWL OF Paris")
    expected = bits(tmp_path, model, "THE OWL OF Paris") * 2
    assert bits(tmp_path, model, "the owl of paris", "The Owl OF PARIS", lowercase=True) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("pattern", "words"),
    [("[a-z]+", ["an", "oldowl"]), (r"[a-z]\w*", ["an", "oldowl"]), ("[A-Z][a-z]*", ["an", "old", "owl"])],
)
def test_lowercase_reaches_a_pattern_that_names_no_capital(tmp_path, pattern, words):
    assert sorted(trained(tmp_path, "An OldOwl", tokens=f"regex:{pattern}", lowercase=True).vocabulary) == words


def test_words_have_one_apostrophe(tmp_path):
    model = trained(tmp_path, "it’s late", "it's l’heure", tokens="words")
    assert sorted(model.vocabulary) == ["it's", "l'heure", "late"]
    straight, *others = bits(tmp_path, model, "it's l'heure", "it’s l’heure", "itʼs lʼheure")
    assert others == pytest.approx([straight] * 2)


def test_a_vocabulary_with_both_apostrophes_keeps_them_apart(tmp_path):
    plain = trained(tmp_path, "it’s late", "it’s o’clock", "it's")
    model = ritornel.Model(members(plain), Reading(tokens="words"))
    expected = bits(tmp_path, plain, "it’s", "it's", "o’clock")
    assert bits(tmp_path, model, "it’s", "it's", "o'clock") == pytest.approx(expected)


def test_sentence_marks_are_not_scored_as_novel_words(tmp_path):
    model = trained(tmp_path, "a b", "b")
    lines = "<s> a b </s>", " <S>\ta b </S> \r", "a b </s>", "<s> </s>"
    assert bits(tmp_path, model, *lines) == pytest.approx(bits(tmp_path, model, "a b", "a b", "a b", " "))


def test_sentence_marks_that_were_learned_stay_symbols(tmp_path):
    model = trained(tmp_path, "<s> a b </s>", "a <s> b </s>")
    assert model.score(tmp_path / "train.txt")["symbol"].tolist()[:5] == ["<s>", "a", "b", "</s>", "</s>"]


@pytest.mark.parametrize(
    ("line", "hinted"),
    [
        ("春天来了，山上的花都开了。", True),
        ("猫は窓のそばで寝ている 犬も", True),
        ("วันนี้อากาศดีมากเลยครับ ผมจะไปเดินเล่นที่สวน", True),
        ("春天 来 了 ， 山上 的 花 都 开 了", False),
        ("コンピューター を 使う", False),
    ],
)
def test_a_script_without_spaces_gets_a_hint(tmp_path, caplog, line, hinted):
    trained(tmp_path, line, tokens="words")
    assert ("--tokens chars" in caplog.text) == hinted
