"""A fault of the kernel cache costs time only."""

import runpy
import shutil
from pathlib import Path

import numba
import pytest

from ritornel import clock
from ritornel.jit.compile import interpreted, kernel
from ritornel.jit.compiler import _helpers_digest


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def fresh_kernel():
    """The same kernel each time, as a new process would define it."""

    def doubled(number):
        return 2 * number

    return kernel(doubled)


def loads_from_the_cache(number=21):
    doubled = fresh_kernel()
    assert doubled(number) == 2 * number
    return bool(doubled.dispatcher.stats.cache_hits)


def flip_a_bit(content):
    middle = len(content) // 3
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda content: b"", lambda content: content[: len(content) // 2], flip_a_bit])
def test_a_damaged_entry_is_compiled_again_and_mended(cache, damage):
    assert [loads_from_the_cache(), loads_from_the_cache()] == [False, True]
    (entry,) = cache.rglob("*.nbc")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [loads_from_the_cache(), loads_from_the_cache()] == [False, True]


def test_the_entry_of_another_signature_is_not_run(cache):
    loads_from_the_cache(21)
    loads_from_the_cache(0.25)
    first, second = cache.rglob("*.nbc")
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0])
    first.write_bytes(contents[1])
    assert not loads_from_the_cache(21) and not loads_from_the_cache(0.25)


def test_a_kernel_runs_where_its_cache_cannot_be_written(cache):
    doubled = fresh_kernel()
    folder = Path(doubled.dispatcher.stats.cache_path)
    shutil.rmtree(folder)
    folder.touch()
    assert doubled(21) == 42


def test_a_kernel_is_compiled_again_when_a_helper_beside_it_changes(cache):
    helper, caller = cache / "helper.py", cache / "caller.py"
    caller.write_text("from ritornel.jit.compile import kernel\n@kernel\ndef outer():\n    return inner()\n")

    def result_with(number):
        helper.write_text(f"from ritornel.jit.compile import inline\n@inline\ndef inner():\n    return {number}\n")
        _helpers_digest.cache_clear()  # as in a new process
        return runpy.run_path(str(caller), {"inner": runpy.run_path(str(helper))["inner"]}, __name__)["outer"]()

    assert [result_with(1), result_with(2)] == [1, 2]


def test_an_interpreted_kernel_compiles_nothing(cache):
    doubled = fresh_kernel()
    with interpreted():
        assert doubled(2**70) == 2**71  # which compiled code could not hold
    assert not doubled.dispatcher.signatures


def test_the_clock_of_deadlines_stands_still_while_a_kernel_compiles(cache):
    readings = []

    class Reader(numba.core.event.Listener):
        def on_start(self, event):
            readings.append(clock.now())

        def on_end(self, event):
            pass

    with numba.core.event.install_listener("numba:run_pass", Reader()):
        fresh_kernel()(21)
    assert len(readings) > 1 and len(set(readings)) == 1
    assert clock.now() > readings[0]
