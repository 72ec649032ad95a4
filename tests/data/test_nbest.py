import pytest

from ritornel.data.nbest import read_nbest
from ritornel.errors import InputError


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return str(tmp_path / name)

    return write


def content(utterances):
    return [[(hypothesis.text, hypothesis.score) for hypothesis in utterance.hypotheses] for utterance in utterances]


SCORED = [[("a b", -1.5), ("", -2.0)], [("3 c", -7.0)]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list", "u -1.5 a b\nv -7 3 c\nu -2\n"),
        ("list", "\ufeffs-u-1\t-1.5\ta b\r\ns-u-2\t-2\r\n\r\ns-v-1\t-7\t3 c\r\n"),
        ("list", "0 ||| a b ||| lm= -9 w= 2 ||| -1.5 ||| 0-0\n0 |||  ||| lm= 0 ||| -2\n1 ||| 3 c ||| lm= 1 ||| -7\n"),
        ("list.csv", "ID;Hypothesis;Acoustic Score\nu;a b;-1.5\nu;;-2\nv;3 c;-7\n"),
        ("list.txt", "utt\tscore\ttext\nu\t-1.5\ta b\nu\t-2\t\nv\t-7\t3 c\n"),
        (
            "list.jsonl",
            '{"id": 0, "hyp": ["a", "b"], "score": -1.5}\n{"id": 0, "hyp": "", "score": -2}\n'
            '{"id": 1, "hyp": "3 c", "score": -7}',
        ),
    ],
)
def test_every_format_gives_the_same_lists(write, name, text):
    assert content(read_nbest(write(name, text))) == SCORED


def test_numerals_are_words(write):
    assert content(read_nbest(write("list", "1 42 cats\n1 40 2 cats\n"))) == [[("42 cats", None), ("40 2 cats", None)]]


def test_kaldi_costs_are_added_up_and_negated(write):
    text = write("text", "u-1 a b\nu-2\nv-1 3 c\n")
    costs = [write("ac_cost", "v-1 5\nu-1 1\nu-2 2\n"), write("graph_cost", "u-1 0.5\nu-2 0\nv-1 2\n")]
    utterances = read_nbest(text, costs=costs, references=write("references", "v c\nu\nw spare\n"))
    assert content(utterances) == SCORED
    assert [utterance.reference for utterance in utterances] == ["", "c"]


def test_moses_references_are_counted_from_zero(write):
    lists = write("list", "0 ||| a\n1 ||| b\n2 ||| c\n")
    utterances = read_nbest(lists, references=write("references", "2 cats\n\nz\n"))
    assert [utterance.reference for utterance in utterances] == ["2 cats", "", "z"]


def test_a_folder_of_counted_files(write, tmp_path):
    write("one", "3\ta [b] c\n0.333\t-10.5\t2\ta b\n1.000\t-11.5\t0\n")
    (utterance,) = read_nbest(str(tmp_path))
    assert utterance.reference_length == 3
    assert [(h.text, h.score, h.errors) for h in utterance.hypotheses] == [("a b", -10.5, 1), ("", -11.5, 3)]


def test_espnet_has_a_folder_for_each_rank(write, tmp_path):
    files = {
        "output.1/10best_recog": ("u\n", "u -2\n"),
        "output.1/2best_recog": ("u a b\n", "u tensor(-1.5000, device='cuda:0')\n"),
        "output.2/1best_recog": ("v 3 c\n", "v tensor(-7.)\n"),
    }
    for folder, (text, score) in files.items():
        (tmp_path / folder).mkdir(parents=True)
        for name, lines in ("text", text), ("score", score), ("token_int", "u 7 8\n"):
            write(f"{folder}/{name}", lines)
    assert content(read_nbest(str(tmp_path))) == SCORED[::-1]
    write("output.2/1best_recog/score", "w -1\n")
    with pytest.raises(InputError, match=r"text, line 1: .* has no score for 'v'"):
        read_nbest(str(tmp_path))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("list", "u -1.5 a\nu -2 b\nu c\n", "line 3: expected a score"),
        ("list", "0 ||| a ||| x ||| -1\n0 b\n", "line 2: expected ID"),
        ("list", "0 ||| a ||| x ||| -1\n0 ||| b\n", "line 2: some hypotheses have a score"),
        ("list.csv", "id,text,score\nu,a,nan\n", "line 2: expected a score"),
        ("list.csv", "id,text,ref\nu,a,a\nu,b,b\n", "line 3: 'u' has two different references"),
        ("list.csv", "id,sentence\nu,a\n", "needs the columns id and hypothesis"),
        ("list.csv", "name,text\nu,a\n", "needs a column named id"),
        ("list", "\n\n", "empty"),
        ("list", "made today\nu-1 a\nu-2 b\n", "line 1: expected a key"),
    ],
)
def test_mistakes_are_named(write, name, text, message):
    with pytest.raises(InputError, match=message):
        read_nbest(write(name, text))


def test_missing_costs_and_references_are_named(write):
    text = write("text", "u-1 a\nv-1 b\n")
    with pytest.raises(InputError, match=r"line 2: .* no cost for 'v-1'"):
        read_nbest(text, costs=[write("costs", "u-1 1\n")])
    with pytest.raises(InputError, match="no reference for 'v'"):
        read_nbest(text, references=write("references", "u a\n"))
