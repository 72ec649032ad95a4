"""However a command ends, the old output is whole and no draft is left."""

import signal
import subprocess
import sys
import time

import pytest

import ritornel
from ritornel.files import write_live

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and limits on a file's size")


def pieces(*content, then=None):
    yield from content
    if then:
        raise then


@pytest.mark.parametrize(
    ("written", "ending", "left"),
    [
        ([b"new\n"], None, "new\n"),
        ([], None, "old\n"),
        ([], KeyboardInterrupt(), "old\n"),
        ([b"new\n"], KeyboardInterrupt(), "new\n"),
        ([], ritornel.InputError("refused"), "old\n"),
        ([b"new\n"], ritornel.InputError("refused"), "old\n"),
    ],
)
def test_a_live_output_replaces_the_old_one_unless_it_fails(tmp_path, written, ending, left):
    path = tmp_path / "live.tsv"
    path.write_text("old\n")
    if ending:
        with pytest.raises(type(ending)):
            write_live(path, pieces(*written, then=ending))
    else:
        write_live(path, pieces(*written))
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"live.tsv": left}


@posix
@pytest.mark.parametrize(("old", "left"), [("", "a row\n" * 16), ("old\n", "old\n")])
def test_a_full_disk_leaves_whole_rows(tmp_path, old, left):
    (tmp_path / "live.tsv").write_text(old)
    program = (
        "import resource; from ritornel.files import write_live; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
        "write_live('live.tsv', [b'a row\\n'] * 50)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "cannot be written" in done.stderr
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"live.tsv": left}


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_killed_command_leaves_no_draft(tmp_path, name):
    number, folder = getattr(signal, name), tmp_path / "out"
    ritornel.train([["a", "b"]], model="ngram").save(tmp_path / "lm.model")
    folder.mkdir()
    (folder / "scores.tsv").write_text("old\n")
    command = [sys.executable, "-m", "ritornel", "score", "lm.model", "-", "-o", "out/scores.tsv"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        process.stdin.write(b"a b\n" * 50_000)  # more than a pipe holds, so the command has begun to read
        process.stdin.flush()
        while process.poll() is None and len(list(folder.iterdir())) < 2:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait() == 1
    assert {file.name: file.read_text() for file in folder.iterdir()} == {"scores.tsv": "old\n"}
