import io
import json
import subprocess
import sys

import pandas as pd
import pytest
import safetensors.torch
import torch
from helpers import NEW_SYLLABLES, SYLLABLES, pattern_lines, quick_model, write_lines

import ritornel
from ritornel.cli.main import run
from ritornel.core import file as model_file

QUICK = "--set epochs=2 --set hidden=8 --threads 1"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_lines(tmp_path / "aba.txt", pattern_lines("ABA", SYLLABLES, 300))

    def call(line, *more, status=0):
        found, captured = run([*line.split(), *more]), capsys.readouterr()
        assert found == status, captured.err
        return captured.err if status else captured.out

    return call


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t", keep_default_na=False)


def test_the_main_job_with_no_flags(cli, tmp_path):
    write_lines(tmp_path / "new.txt", pattern_lines("ABA", NEW_SYLLABLES, 20))
    assert cli("train aba.txt -o m") == ""
    scores = table(cli("score m new.txt --detail"))
    assert (scores[scores.position > 2]["rank"] == 1).all()
    assert table(cli("predict m", "wo fe")).symbol[0] == "wo"
    assert len(table(cli("predict m --data new.txt --top 2"))) == 40
    assert json.loads(cli("evaluate m new.txt --json"))["bits_per_symbol"] == pytest.approx(scores.surprisal.mean())
    assert cli("generate m --temperature 0 --prefix", "wo fe") == "wo fe wo\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["aba.txt", "m", "new.txt"]


@pytest.mark.parametrize("pattern", ["ABB", "ABCBA"])
def test_the_default_model_carries_a_pattern_over_to_new_symbols(pattern):
    model = ritornel.train(pattern_lines(pattern, SYLLABLES, 300), seed=1, threads=1)
    scores = model.score(pattern_lines(pattern, NEW_SYLLABLES, 5), detail=True)
    determined = [place for place, letter in enumerate(pattern, 1) if letter in pattern[: place - 1]]
    assert (scores[scores.position.isin([*determined, len(pattern) + 1])]["rank"] == 1).all()


def test_info_gives_the_settings_that_reproduce_a_model(cli, tmp_path):
    cli(f"train aba.txt -o m --seed 4 --tokens chars {QUICK}")
    facts = json.loads(cli("info m --json"))
    settings = facts["settings"] | facts["reading"] | {name: facts[name] for name in ("model", "relations")}
    (tmp_path / "again.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    cli(f"train aba.txt -o again --config again.toml --seed {facts['seed']} --threads {facts['threads']}")
    assert cli("score again aba.txt") == cli("score m aba.txt")


def test_a_set_of_seeds_adds_a_seed_column(cli):
    cli(f"train aba.txt -o both --seeds 1-2 {QUICK}")
    cli(f"train aba.txt -o second --seed 2 {QUICK}")
    both, second = (table(cli(f"score {name} aba.txt --by sequence")) for name in ("both", "second"))
    first = both[both.seed == 1].surprisal.tolist()
    assert first != both[both.seed == 2].surprisal.tolist() == second.surprisal.tolist()
    assert [seed["seed"] for seed in json.loads(cli("evaluate both aba.txt --json"))["seeds"]] == [1, 2]


def test_init_goes_on_from_a_trained_model(cli):
    cli(f"train aba.txt -o m --model gru {QUICK}")
    cli("train aba.txt -o more --init m --set epochs=2 --threads 1")
    before, after = (json.loads(cli(f"info {name} --json")) for name in ("m", "more"))
    assert (after["model"], after["settings"]["hidden"]) == ("gru", 8)
    assert after["valid_bits"] < before["valid_bits"]
    assert "hidden=8" in cli("train aba.txt -o more --init m --set hidden=9", status=2)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train absent.txt -o m", "absent.txt: no such file"),
        ("train empty.txt -o m", "empty.txt: the file is empty"),
        ("train blank.txt -o m", "blank.txt: holds no symbols"),
        ("train binary.txt -o m", "binary.txt, line 1: binary data"),
        ("train a.csv --text words -o m", "a.csv, line 2: unknown column 'words'"),
        ("train aba.txt -o m --set hiden=3", "did you mean 'hidden'"),
        ("train aba.txt -o m --set hidden=many", "hidden=many"),
        ("train aba.txt -o m --set hidden", "KEY=VALUE"),
        ("train aba.txt -o m --model lstm --set context=3", "context does nothing"),
        ("train aba.txt -o m --model ngram --relations repeat", "takes no --relations"),
        ("train aba.txt -o m --model scrm", "did you mean 'scrn'"),
        ("train aba.txt -o m --tokens regex:(", "not a regular expression"),
        ("train aba.txt -o m --seeds x", "1-10"),
        ("train aba.txt -o m --seeds 1,2,5-3", "5-3"),
        ("train aba.txt -o m --seeds 1-99999999999", "the limit is 100,000"),
        ("train aba.txt -o m --set min-count=2 --set min_count=3", "min_count is given more than once"),
        ("train aba.txt -o m --set model=gru --model lstm", "--model or --set model"),
        ("train aba.txt -o m --set tokens=chars --tokens words", "--tokens or --set tokens"),
        ("train aba.txt -o more --init m --closed", "its own vocabulary"),
        ("train aba.txt -o more --init m --no-end", "its own vocabulary"),
        ("mix m -o more --encoding latin1", "data of --tune"),
        ("train aba.txt -o m --device nothing", "--device nothing"),
        ("train aba.txt -o m --config aba.txt", "aba.txt: not valid TOML"),
        ("train aba.txt -o m --closed --valid a.csv", "--text COLUMN"),
        ("train aba.txt -o m --sead 1", "--seed"),
        ("train aba.txt -o absent/m", "absent/m: cannot be written"),
        ("train aba.txt -o aba.txt", "is an input too"),
        ("score m absent.txt -o a.csv", "absent.txt: no such file"),
        ("score m aba.txt binary.txt -o a.csv", "binary.txt, line 1"),
        ("score m aba.txt --by sentence", "unknown --by"),
        ("score absent aba.txt", "absent: cannot be read"),
        ("score aba.txt aba.txt", "not a Ritornel model"),
        ("info empty.txt", "empty.txt"),
        ("scroe m aba.txt", "scroe"),
    ],
)
def test_a_mistake_gets_one_line_and_damages_nothing(cli, tmp_path, line, words):
    files = {"empty.txt": b"", "blank.txt": b" \n\n", "binary.txt": bytes(range(256)), "a.csv": b"id,text\n1,ba\n"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    quick_model([SYLLABLES] * 2, epochs=1).save("m")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    errors = [text for text in cli(line, status=2).splitlines() if not text.startswith("Read ")]
    assert len(errors) == 1
    assert words in errors[0]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_any_damage_to_a_model_file_is_refused(tmp_path):
    quick_model().save(tmp_path / "m")
    whole = (tmp_path / "m").read_bytes()
    flipped = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), 97))
    for content in [whole[:20], whole[:-1], whole + b"x", safetensors.torch.save({"w": torch.ones(2)}), *flipped]:
        (tmp_path / "damaged").write_bytes(content)
        with pytest.raises(ritornel.InputError, match="damaged: "):
            ritornel.load(tmp_path / "damaged")


def test_a_file_from_a_later_release_says_so(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        quick_model().save(tmp_path / "m")
    with pytest.raises(ritornel.InputError, match="format version 99"):
        ritornel.load(tmp_path / "m")


def test_a_full_disk_leaves_the_old_model_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "m").write_text("the old model")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(ritornel.InputError, match="No space left"):
        quick_model().save(tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the old model"]


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from ritornel.cli.main import run; run(['--help']); assert 'pydantic' not in sys.modules;"
        "run(['train', '--help']);"  # here Typer itself imports pydantic
        "sys.exit(bool({'torch', 'numba', 'pandas'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "--time-limit" in result.stdout


@pytest.mark.parametrize("options", [{"model": "ngram"}, {"model": "lstm", "relations": "repeat", "epochs": 1}])
def test_scoring_plain_text_imports_no_library_that_it_does_not_need(tmp_path, options):
    (tmp_path / "text").write_text("a b c\nc b a\n")
    ritornel.train(tmp_path / "text", **options).save(tmp_path / "m")
    script = (
        "import sys; from ritornel.cli.main import run;"
        "[run(['score', 'm', 'text', *flags]) for flags in ([], ['--log10'], ['--by', 'sequence'])];"
        "sys.exit(' '.join({'torch', 'pandas', 'joblib', 'scipy.special'} & set(sys.modules)) or None)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert len(result.stdout.splitlines()) == (1 + 8) + 2 + (1 + 2)
