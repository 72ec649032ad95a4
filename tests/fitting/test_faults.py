"""Nothing is lost to a killed run, Ctrl-C, a full disk or a damaged checkpoint."""

import itertools
import json
import os
import shutil
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from helpers import quick_model, random_lines, write_lines

import ritornel
from ritornel.cli.main import run
from ritornel.files import check_writable, replacing
from ritornel.fitting import checkpoint
from ritornel.fitting.progress import Meter
from ritornel.fitting.runner import run_jobs
from ritornel.models.network.controller.step import Trainer
from ritornel.scoring.writers import write_table

resource = pytest.importorskip("resource")

LINES = random_lines(count=24, longest=4)
NETWORK = "--model elman --set hidden=3 --set epochs=4 --set batch=10 --set refit=false"
RUNS = {
    "network": f"a.txt {NETWORK}",
    "seeds": f"a.txt {NETWORK} --seeds 1-2",
    "memory": "a.txt --memory stack --set hidden=3 --set memories=2 --set steps=10 --set restarts=4",
    "memory and core": f"a.txt {NETWORK} --memory symbol-stack --set memory_hidden=3 --set steps=10 --set restarts=1",
    "label": "a.csv --text text --label long --valid b.csv --set hidden=3 --set epochs=2 --set batch=6",
}
OTHER_RUNS = {
    "refit": f"a.txt {NETWORK.replace('false', 'true')}",
    "init": "a.txt --init start --set epochs=4 --set batch=10",
    "melody": "a.abc --set rhythm=true --set hidden=4 --set epochs=2 --set batch=4",
    "two attributes": "a.abc --predict pitch+duration --set hidden=4 --set epochs=2 --set batch=4",
}
MEMORY = {"memory": "stack", "hidden": 3, "memories": 2, "steps": 10, "restarts": 2, "threads": 1}


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def _checkpoint_often(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ritornel.fitting.loop._CHECKPOINT_EVERY", 0)


@pytest.fixture
def _inputs(tmp_path):
    write_lines(tmp_path / "a.txt", LINES)
    (tmp_path / "a.csv").write_text("text,long\n" + "".join(f"{' '.join(line)},{len(line) > 2}\n" for line in LINES))
    for suffix in "txt", "csv":
        text = (tmp_path / f"a.{suffix}").read_text()
        (tmp_path / f"b.{suffix}").write_text(text, "utf-8-sig")  # an exact copy could not be held out
    shutil.copy(Path(__file__).parents[1] / "compatibility" / "tunes.abc", tmp_path / "a.abc")


@contextmanager
def disk_with_room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.dont_write_bytecode", True)  # a late import would leave a cut .pyc, which breaks the next
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.usefixtures("_inputs")
def test_a_run_killed_inside_a_write_resumes_to_the_same_file(monkeypatch, name):
    command, writes = f"train {RUNS[name]} --threads 1 -o".split(), itertools.count(1)
    assert run([*command, "unbroken"]) == 0

    def die(descriptor):
        if next(writes) == 3:
            os.ftruncate(descriptor, 50)
            patch.setattr(Path, "unlink", lambda *_, **__: None)  # a killed process tidies nothing up
            raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(os, "fsync", die)
        run([*command, "m"])
    assert list(Path("m.checkpoint").glob("seed-*"))
    assert run([*command, "m", "--resume"]) == 0
    assert Path("m").read_bytes() == Path("unbroken").read_bytes()
    assert not Path("m.checkpoint").exists()


def spoil_fifth_update(monkeypatch, action):
    update, calls = Trainer.backpropagate, itertools.count(1)

    def spoilt(self, *arguments):
        if next(calls) == 5:
            action(self)
        return update(self, *arguments)

    monkeypatch.setattr(Trainer, "backpropagate", spoilt)


def test_ctrl_c_in_the_first_restart_of_a_memory_keeps_it(monkeypatch):
    def interrupt(trainer):
        raise KeyboardInterrupt

    spoil_fifth_update(monkeypatch, interrupt)
    facts = ritornel.train(LINES, **MEMORY).info()
    assert (facts["stopped"], len(facts["restart_bits"])) == ("interrupted", 1)


def test_a_restart_that_is_not_finite_is_dropped(monkeypatch, caplog):
    spoil_fifth_update(monkeypatch, lambda trainer: trainer.network.flat.fill(np.nan))
    facts = ritornel.train(LINES, **MEMORY).info()
    assert "not finite" in caplog.text
    assert np.isfinite(facts["restart_bits"]).all()


@pytest.mark.parametrize("seeds", [None, "1-2"])
def test_a_checkpoint_that_does_not_fit_the_disk_stops_no_training(caplog, seeds):
    options = {"model": "elman", "epochs": 1, "batch": 10, "refit": False, "seeds": seeds}
    expected = quick_model(LINES, **options).score(LINES)
    with disk_with_room_for(100):
        model = quick_model(LINES, checkpoint="run", **options)
    assert "goes on" in caplog.text
    pd.testing.assert_frame_equal(model.score(LINES), expected)


@pytest.mark.parametrize("name", ["a.tsv", "a.csv.gz", "a.json", "a.parquet", "a.mat"])
def test_a_full_disk_leaves_the_old_table_whole(tmp_path, name):
    Path(name).write_text("old")
    table = pd.DataFrame({"bits": np.random.default_rng(0).random(200)})
    with pytest.raises(ritornel.InputError, match=f"{name}: cannot be written"), disk_with_room_for(100):
        write_table(table, name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_output_that_cannot_be_written_shows_before_the_work(tmp_path):
    Path("link").symlink_to("absent/m")
    Path("file").touch()
    for path in "link", "file/m", "m" * 300, ".":
        with pytest.raises(ritornel.InputError, match=r"cannot be written|is a folder"):
            check_writable(path)
    with pytest.raises(ritornel.InputError, match="cannot be written"), disk_with_room_for(0):
        check_writable("m")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "link"]


def test_a_closed_pipe_is_not_blamed_on_the_user():
    reader, writer = os.pipe()
    with pytest.raises(BrokenPipeError), replacing(f"/dev/fd/{writer}") as draft, draft.open("wb", 0) as file:
        os.close(reader)
        file.write(b"a")
    os.close(writer)


@pytest.mark.parametrize(
    ("standing", "weights"),
    [
        ({}, np.ones(1, np.float32)),
        ({}, np.ones(3)),
        ({}, np.full(3, np.nan, np.float32)),
        ({"group": -1}, np.ones(3, np.float32)),
        ({"epoch": "1"}, np.ones(3, np.float32)),
        ({"rates": [None]}, np.ones(3, np.float32)),
    ],
)
def test_an_edited_checkpoint_is_refused(standing, weights):
    checkpoint.save(Path("c"), "run", checkpoint.Standing(**standing), {"best/w": weights})
    with pytest.raises(ritornel.InputError, match="checkpoint is damaged"):
        checkpoint.load(Path("c"), "run", {"best/w": np.zeros(3, np.float32)})


def flip_last_bit(path):
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


def test_a_flipped_bit_in_a_checkpoint_is_noticed_and_one_without_a_checksum_is_read():
    arrays = {"best/w": np.zeros(3, np.float32)}
    checkpoint.save(Path("c"), "run", checkpoint.Standing(), {"best/w": np.ones(3, np.float32)})
    flip_last_bit(Path("c"))
    with pytest.raises(ritornel.InputError, match="checksum"):
        checkpoint.load(Path("c"), "run", arrays)
    metadata = {"format_version": "1", "run": "run", "standing": json.dumps({"epoch": 2, "best_loss": np.inf})}
    safetensors.numpy.save_file({"best/w": np.ones(3, np.float32)}, "c", metadata)
    assert (checkpoint.load(Path("c"), "run", arrays).epoch, arrays["best/w"].sum()) == (2, 3)


def ones(count):
    return np.ones(count)


def test_a_flipped_bit_in_a_result_runs_its_job_again(caplog):
    run_jobs(ones, [{"count": 2}], store=Path("jobs"))
    flip_last_bit(next(Path("jobs").iterdir()))
    assert run_jobs(ones, [{"count": 2}], store=Path("jobs"))[0].tolist() == [1, 1]
    assert "checksum" in caplog.text


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_standard_output_gives_one_line(monkeypatch, capsys):
    with Path("/dev/full").open("w") as full:
        monkeypatch.setattr("sys.stdout", full)
        assert run(["--version"]) == 1
    assert capsys.readouterr().err == "ritornel: the output cannot be written: No space left on device\n"


def test_an_oversized_network_is_refused_before_it_is_built():
    with pytest.raises(ritornel.InputError, match="34 GB"):
        quick_model(hidden=8192, layers=16)


def test_finished_seeds_are_not_reused_for_other_labels(tmp_path):
    def classified(labels, **options):
        table = pd.DataFrame({"text": ["a a", "b b"], "label": labels})
        model = quick_model(table, text="text", label="label", seeds="1-2", checkpoint=tmp_path, **options)
        return set(model.classify(table)["predicted"])

    assert classified(["x", "y"]) <= {"x", "y"}
    with pytest.raises(ritornel.InputError, match="other data"):
        classified(["p", "q"], resume=True)
    for unfinished in tmp_path.glob("seed-*"):
        unfinished.unlink()
    assert classified(["p", "q"], resume=True) <= {"p", "q"}


@pytest.fixture
def press_ctrl_c(monkeypatch):
    """`press_ctrl_c(after)` sends the signal itself, once, after so many updates of any model."""

    def press(after, number=signal.SIGINT):
        update, calls = Meter.update, itertools.count(1)

        def counted(*arguments):
            if next(calls) == after:
                signal.raise_signal(number)
            update(*arguments)

        monkeypatch.setattr(Meter, "update", counted)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    before_kill = signal.signal(signal.SIGTERM, signal.default_int_handler)
    yield press
    signal.signal(signal.SIGTERM, before_kill)
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    ("name", "after"),
    [
        ("network", 1),
        ("network", 13),
        ("refit", 40),
        ("seeds", 3),
        ("seeds", 20),
        ("memory", 3),
        ("memory", 25),
        ("memory", 42),
        ("memory and core", 3),
        ("memory and core", 15),
        ("label", 5),
        ("melody", 3),
        ("two attributes", 3),
        ("two attributes", 12),
    ],
)
@pytest.mark.usefixtures("_inputs")
def test_ctrl_c_leaves_something_that_resumes_to_the_same_file(monkeypatch, press_ctrl_c, name, after):
    monkeypatch.setattr("ritornel.fitting.loop._CHECKPOINT_EVERY", 1000)
    command = f"train {(RUNS | OTHER_RUNS)[name]} --threads 1 -o".split()
    assert run([*command, "unbroken"]) == 0
    press_ctrl_c(after)
    assert run([*command, "m"]) == 1
    assert list(Path("m.checkpoint").glob("seed-*"))
    assert run([*command, "m", "--resume"]) == 0
    assert Path("m").read_bytes() == Path("unbroken").read_bytes()
    assert not Path("m.checkpoint").exists()


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("network", ("a.txt", "a", "b")),
        ("network", "--set rate=0.1"),
        ("network", "--valid b.txt"),
        ("network", "--continuous"),
        ("network", "--relations repeat"),
        ("network", "--closed"),
        ("seeds", ("a.txt", "a", "b")),
        ("memory", ("a.txt", "a", "b")),
        ("memory", "--set depth=1"),
        ("label", ("a.csv", "True", "False")),
        ("melody", ("a.abc", "C2 D", "C D2")),
        ("init", None),
    ],
)
@pytest.mark.usefixtures("_inputs")
def test_a_checkpoint_of_other_inputs_is_refused_and_kept(press_ctrl_c, capsys, name, change):
    if name == "init":
        quick_model(LINES, seed=1).save("start")
    command = f"train {(RUNS | OTHER_RUNS)[name]} --threads 1 -o m".split()
    press_ctrl_c(3)
    assert run(command) == 1
    left = {path: path.read_bytes() for path in Path("m.checkpoint").glob("seed-*")}
    if name == "init":
        quick_model(LINES, seed=2).save("start")
    elif isinstance(change, str):
        command += change.split()
    else:
        Path(change[0]).write_text(Path(change[0]).read_text().replace(*change[1:], 1))
    assert run([*command, "--resume"]) == 2
    assert "was made with other data, settings" in capsys.readouterr().err
    assert left == {path: path.read_bytes() for path in Path("m.checkpoint").glob("seed-*")}


@pytest.mark.parametrize(
    ("options", "after", "number"),
    [
        (RUNS["network"], 5, signal.SIGINT),
        (RUNS["network"], 5, signal.SIGTERM),
        (RUNS["memory"], 12, signal.SIGTERM),
        (RUNS["label"], 5, signal.SIGINT),
        (OTHER_RUNS["melody"], 3, signal.SIGINT),
        ("a.txt --model elman --set epochs=0.5 --set batch=1000", 1, signal.SIGINT),  # in the last update
    ],
)
@pytest.mark.usefixtures("_inputs")
def test_an_interrupted_run_leaves_the_old_model_and_says_where_its_own_is(
    press_ctrl_c, capsys, options, after, number
):
    command = f"train {options} --threads 1 -o".split()
    assert run([*command, "unbroken"]) == 0
    Path("m").write_text("a finished model")
    press_ctrl_c(after, number)
    assert run([*command, "m"]) == 1
    assert Path("m").read_text() == "a finished model"
    best = Path("m.checkpoint", "best-so-far.model")
    assert ritornel.load(best).info()["stopped"] == "interrupted"
    message = capsys.readouterr().err
    assert f"Wrote {best}" in message and "m is as it was" in message and "--resume" in message
    assert run([*command, "m", "--resume"]) == 0
    assert Path("m").read_bytes() == Path("unbroken").read_bytes()
    assert not Path("m.checkpoint").exists()
