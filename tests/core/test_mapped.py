import os
import shutil

import numpy as np
import pytest
import safetensors.numpy

import ritornel
from ritornel.api.parts import predictors
from ritornel.core import mapped

LINES = [list("abcab"), list("bca"), list("aab")]
mapping = pytest.mark.skipif(os.name == "nt", reason="files are read whole there")


@pytest.fixture(params=["alone", "mixed"])
def path(request, tmp_path):
    model = ritornel.train(LINES, model="ngram")
    (model if request.param == "alone" else ritornel.mix([model, model])).save(tmp_path / "lm.model")
    return tmp_path / "lm.model"


def test_the_library_reads_what_is_written():
    arrays = {kind: np.arange(3).astype(kind) for kind in ("bool", "uint8", "int16", "int64", "float16", "float32")}
    arrays |= {"single": np.array(2.5), "empty": np.zeros((0, 2), np.int32), "naïve": np.eye(2)}
    found = safetensors.numpy.load(b"".join(mapped.laid_out({"key": "é"}, arrays)))
    assert found.keys() == arrays.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


@mapping
def test_a_table_stays_in_its_file(path):
    arrays = predictors(ritornel.load(path))[0].arrays()
    assert all(isinstance(array.base, mapped._Map) for name, array in arrays.items() if name.endswith("log_prob"))


def test_any_flipped_bit_in_the_arrays_is_noticed(path):
    content = path.read_bytes()
    for at in range(8 + int.from_bytes(content[:8], "little"), len(content), 7):
        path.write_bytes(content[:at] + bytes([content[at] ^ 1 << at % 8]) + content[at + 1 :])
        with pytest.raises(ritornel.InputError, match="checksum"):
            ritornel.load(path)


def test_a_model_outlives_its_file(path):
    model = ritornel.load(path)
    expected = model.score(LINES)
    model.save(path)
    ritornel.train([["x"]], model="ngram").save(path)
    assert ritornel.load(path).vocabulary == ["x"]
    path.unlink()
    assert model.score(LINES).equals(expected)


@mapping
@pytest.mark.parametrize("size", [0, 100_000])
def test_a_file_that_is_written_into_stops_its_model(path, size):
    model, text, other = ritornel.load(path), path.with_name("a.txt"), path.with_name("other")
    stream = model.stream()
    text.write_text("a b\n")
    other.write_bytes(b"\x7f" * size)
    shutil.copyfile(other, path)
    uses = lambda: model.score(text), lambda: model.score(text, by="sequence"), lambda: stream.feed("a")
    for use in *uses, model.predict, model.explain, lambda: model.save(other):
        with pytest.raises(ritornel.InputError, match=r"lm\.model: was changed while in use"):
            use()
