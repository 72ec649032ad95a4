import pytest

import ritornel


@pytest.mark.parametrize(
    "options", [{"model": "ppm"}, {"predict": "pitch+duration", "hidden": 4, "epochs": 1}], ids=str
)
def test_a_model_of_melodies_gains_new_notes_under_init(tmp_path, options):
    for name, bar in ("old", "CDEF"), ("new", "C3G"):
        (tmp_path / f"{name}.abc").write_text(f"X:1\nL:1/4\nK:C\n{bar}|{bar}|\n\n" * 4)
    first = ritornel.train(tmp_path / "old.abc", threads=1, **options)
    second = ritornel.train(tmp_path / "new.abc", init=first, threads=1, **options)
    assert first.score(tmp_path / "new.abc")["novel"].any()
    assert not second.score([tmp_path / "old.abc", tmp_path / "new.abc"])["novel"].any()
