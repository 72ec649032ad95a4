import gzip
import math

import numpy as np
import pytest

import ritornel
from ritornel.api.parts import predictors
from ritornel.cli.main import run
from ritornel.models.ngram import arpa, arpa_file, word_kernels

# "b c" is missing as a suffix of "a b c", and "c a" as the prefix of "c a b", as in pruned files.
TOY = """A preamble may mention \\data\\ and
\\1-grams:

\\data\\
ngram 1=6
ngram 2=4
ngram 3=2

\\1-grams:
-99\t<s>\t-0.5
-0.7\t</s>
-2\t<unk>
-0.6\ta\t-0.25
-0.8\tb\t-0.125
-0.9\tc\t-0.0625

\\2-grams:
-0.3\ta b\t-0.4
-0.2\t<s> a\t-0.1
-0.35\tb </s>
0\t</s> <s>

\\3-grams:
-0.05\ta b c
-0.01\tc a b

\\end\\
"""
EXPECTED = {
    "a b c": [-0.2, -0.1 - 0.3, -0.05, -0.0625 - 0.7],
    "c a b": [-0.5 - 0.9, -0.0625 - 0.6, -0.01, -0.4 - 0.35],
    "x y x": [-0.5 - 2, -2, -2, -0.7],
}


def log10(model, sentences):
    return -model.score([sentence.split() for sentence in sentences], spell=False)["surprisal"].to_numpy() * math.log10(
        2
    )


@pytest.fixture(params=["in Python", "by kernels, on threads"])
def way_of_reading(request, monkeypatch):
    if request.param != "in Python":
        monkeypatch.setattr(arpa, "_SHORT", 0)
        monkeypatch.setattr(arpa, "thread_count", lambda _: 3)


def load_text(tmp_path, text, name="toy.lm"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return ritornel.load(tmp_path / name)


def sentences(count, seed):
    rng = np.random.default_rng(seed)
    names = ["null", "NaN", '"', "#", "1e3", "né", "\\end\\", *(f"w{i}" for i in range(60))]
    return [" ".join(names[i % len(names)] for i in rng.zipf(1.3, rng.integers(1, 9))) for _ in range(count)]


@pytest.mark.parametrize(
    "text",
    [
        TOY,
        TOY.replace("\t", "  "),
        "\ufeff" + TOY[TOY.index("\\data\\\n") :].replace("\n", " \r\n").rstrip(),
        TOY.replace("<unk>", "<UNK>").replace("-99", "-inf"),
        TOY.replace("s>", "S>"),
        TOY.replace("</s>", "</S>"),
        TOY.encode("utf-16"),
        gzip.compress(TOY.encode()),
    ],
    ids=["plain", "spaces", "windows", "cmu", "capital marks", "capital end", "utf-16", "gzip"],
)
def test_a_file_is_scored_as_written(tmp_path, text):
    model = load_text(tmp_path, text)
    assert model.vocabulary == ["a", "b", "c"]
    assert log10(model, EXPECTED) == pytest.approx(np.ravel(list(EXPECTED.values())), abs=1e-6)


def test_of_repeated_ngrams_the_last_holds(tmp_path):
    model = load_text(tmp_path, TOY.replace("3=2", "3=3").replace("-0.05\t", "-3 c a b\n-0.05\t"))
    assert log10(model, ["c a b"]) == pytest.approx(EXPECTED["c a b"])


def test_without_unk_a_novel_word_is_finite(tmp_path):
    model = load_text(tmp_path, TOY.replace("-2\t<unk>\n", "").replace("1=6", "1=5"))
    assert log10(model, ["x"]) == pytest.approx([-7.5, -0.7])


def test_a_capital_mark_beside_the_usual_one_is_a_word(tmp_path):
    model = load_text(tmp_path, TOY.replace("1=6", "1=7").replace("-2\t<unk>", "-2\t<unk>\n-3\t<S>"))
    assert model.vocabulary == ["a", "b", "c", "<S>"]


@pytest.mark.parametrize(("marks", "first"), [([], -0.4), (["-99 <s> -0.25"], -0.65), (["-99 </s>"], -0.4)])
def test_a_file_that_predicts_no_end_charges_for_none(tmp_path, caplog, marks, first):
    grams = ["-1.5 <unk>", "-0.4 a -0.125", "-0.5 b", *marks]
    lines = [
        "\\data\\",
        f"ngram 1={len(grams)}",
        "ngram 2=1",
        "\\1-grams:",
        *grams,
        "\\2-grams:",
        "-0.2 a b",
        "\\end\\",
    ]
    model = load_text(tmp_path, "\n".join(lines))
    assert log10(model, ["a b", "a a"]) == pytest.approx([first, -0.2, first, -0.525])
    assert "</s>" in caplog.text


def test_an_imported_file_survives_saving_and_writing(tmp_path):
    load_text(tmp_path, TOY).save(tmp_path / "toy.model")
    arpa_file.write(predictors(ritornel.load(tmp_path / "toy.model"))[0], tmp_path / "again.arpa.gz")
    again = ritornel.load(tmp_path / "again.arpa.gz")
    assert log10(again, EXPECTED) == pytest.approx(np.ravel(list(EXPECTED.values())), abs=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\", "", "cut short"),
        ("2=4", "2=5", "line 17: the header promises 5 2-grams, but 4 follow"),
        ("-0.35\tb", "oops\tb", "line 20: expected a number, found 'oops'"),
        ("-0.35\tb", "nan\tb", "line 20: expected a number"),
        ("-0.35\tb", "1e99\tb", "line 20: expected a number"),
        ("-0.35\tb", "0.35\tb", "line 20: the log probability 0.35 is positive"),
        ("A preamble", "iARPA\n", "IRSTLM's iARPA"),
        ("A preamble", "# ritornel {", "line 1: the comment"),
        ("0625\n\n", "0625", "line 15: expected a number"),
        ("b </s>", "q </s>", "line 20: 'q' is not among the 1-grams"),
        ("b </s>", "b", "line 20: .* 2 field"),
        ("-0.3\ta b\t-0.4", "-0.3\ta b c\t-0.4", "line 18: .* 5 field"),
        ("\\3-grams:", "\\4-grams:", "line 23: expected .3-grams"),
    ],
)
@pytest.mark.parametrize("block", [10, 10_000])
def test_mistakes_are_named(tmp_path, monkeypatch, old, new, message, block, way_of_reading):
    monkeypatch.setattr(arpa, "_BLOCK", block)
    with pytest.raises(ritornel.InputError, match=message):
        load_text(tmp_path, TOY.replace(old, new))


@pytest.fixture(params=[{"order": 1}, {"order": 4}, {"order": 3, "prune": "0,1"}, {"min_count": 9}, {"closed": True}])
def written(request, tmp_path):
    model = ritornel.train([sentence.split() for sentence in sentences(400, 0)], model="ngram", **request.param)
    arpa_file.write(predictors(model)[0], tmp_path / "out.arpa")
    known = [sentence for sentence in sentences(60, 1) if set(sentence.split()) <= set(model.vocabulary)]
    return model, tmp_path / "out.arpa", known


def test_what_is_written_reads_back(written):
    model, path, known = written
    assert log10(ritornel.load(path), known) == pytest.approx(log10(model, known), abs=1e-5)


def test_kenlm_agrees_with_what_is_written(written):
    kenlm = pytest.importorskip("kenlm")
    model, path, known = written
    theirs = kenlm.Model(str(path))
    scores = [score for sentence in known for score, _, _ in theirs.full_scores(sentence)]
    assert scores == pytest.approx(log10(model, known), abs=1e-4)


def test_white_space_is_written_visibly(tmp_path, caplog):
    arpa_file.write(predictors(ritornel.train([list("a b")], model="ngram"))[0], tmp_path / "out.arpa")
    assert "\t▁" in (tmp_path / "out.arpa").read_text() and "▁" in caplog.text
    assert sorted(ritornel.load(tmp_path / "out.arpa").vocabulary) == [" ", "a", "b"]


@pytest.mark.parametrize(
    "options", [{"tokens": "words", "lowercase": True}, {"tokens": "chars"}, {"tokens": r"regex:\w+"}, {"min_count": 3}]
)
def test_a_converted_model_scores_any_text_as_before(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.txt").write_text("Rain, then sun.\nSun again!\n" * 4 + "Rain, hail\nFog again!\n")
    (tmp_path / "test.txt").write_text("RAIN, then zephyrs, sleet and zephyrs, again!\n")
    ritornel.train("train.txt", model="ngram", **options).save("lm.model")
    assert run(["convert", "lm.model", "lm.arpa.gz"]) == 0
    own, copied = (ritornel.load(name).score("test.txt") for name in ("lm.model", "lm.arpa.gz"))
    assert list(copied.symbol) == list(own.symbol)
    assert list(copied.surprisal) == pytest.approx(list(own.surprisal), abs=1e-3)


@pytest.mark.parametrize("twins", [("n\xe9", "ne\u0301"), ("ne\u0301", "n\xe9")])
@pytest.mark.parametrize("rare_first", [False, True])
def test_of_two_spellings_of_a_word_the_likelier_holds(tmp_path, twins, rare_first):
    usual, rare = twins
    lines = [f"-0.9\t{usual}\t-0.0625", f"-6\t{rare}"]
    text = TOY.replace("-0.9\tc\t-0.0625", "\n".join(lines[::-1] if rare_first else lines)).replace("1=6", "1=7")
    model = load_text(tmp_path, text.replace("a b c", f"a b {usual}").replace("c a b", f"{usual} a b"))
    assert log10(model, ["a b n\xe9"]) == pytest.approx(EXPECTED["a b c"], abs=1e-6)


def test_a_file_of_another_toolkit(shared_data):
    model = ritornel.load(shared_data / "arpa" / "100.lm.gz")
    assert log10(model, ["all"])[0] == pytest.approx(-2.0444)
    assert log10(model, ["'s an r"])[1:3] == pytest.approx([-0.5172, -0.0953])


def backed_off(grams, history, word):
    if (*history, word) in grams:
        return grams[*history, word][0]
    return grams.get(history, (0, 0))[1] + backed_off(grams, history[1:], word)


@pytest.mark.parametrize("counts", [(12, 40, 90, 200), (3, 4, 5, 200), (0, 0, 30, 0)])
def test_any_set_of_ngrams_in_any_order_follows_the_definition(tmp_path, monkeypatch, counts, way_of_reading):
    rng, words, block = np.random.default_rng(0), ["a", "b", "\\/", "d\x1c"], []
    orders = [[(word,) for word in ["<s>", "</s>", *words]]]
    for k, count in enumerate(counts, 1):
        drawn = (["<s>", *rng.choice(words, k + 2), "</s>"][rng.integers(4) :][: k + 1] for _ in range(count))
        orders.append(list(dict.fromkeys(tuple(map(str, gram)) for gram in drawn)))
    grams = {gram: (-rng.random(), -rng.random() * (len(gram) < 5)) for order in orders for gram in order}
    highest = max(map(len, grams))
    grams |= {gram: (weights[0], 0) for gram, weights in grams.items() if len(gram) == highest}
    for k, order in enumerate(orders, 1):
        block += [f"\\{k}-grams:", *(f"{grams[gram][0]:.8f} {' '.join(gram)} {grams[gram][1]:e}" for gram in order)]
    monkeypatch.setattr(arpa, "_BLOCK", 50)
    header = [f"ngram {k}={len(order)}" for k, order in enumerate(orders, 1)]
    model = load_text(tmp_path, "\n".join(["\\data\\", *header, *block, "\\end\\"]))
    lines = [("<s>", *rng.choice(words, rng.integers(9)).tolist(), "</s>") for _ in range(200)]
    expected = [backed_off(grams, line[:at], line[at]) for line in lines for at in range(1, len(line))]
    found = -model.score([list(line[1:-1]) for line in lines])["surprisal"] * math.log10(2)
    assert found.tolist() == pytest.approx(expected, abs=1e-5)


def test_a_file_cut_in_the_middle_of_a_line_is_said_to_be_cut(tmp_path):
    with pytest.raises(ritornel.InputError, match="cut short"):
        load_text(tmp_path, TOY[: TOY.index("b </s>")])


def test_plain_decimals_are_read_as_python_reads_them():
    plain = ["0", "-99", "-1.25", ".5", "7.", "-0.000012345678", "123456.789012345"]
    others = ["-", ".", "1.2.3", "1e3", "-inf", "--1", "1-", "0." + "3" * 30]
    text, spans, _ = word_kernels.split(" ".join([*plain, *others]).encode() + b"\n")
    np.testing.assert_array_equal(word_kernels.decimals(text, spans), [*map(float, plain), *[np.nan] * len(others), 0])
