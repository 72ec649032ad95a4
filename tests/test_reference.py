"""All that is public is documented, and docs/reference.md says what the source says."""

import inspect
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import ritornel
from ritornel.api.arguments import ReadingOptions
from ritornel.cli.groups import ReadingOptions as Flags
from ritornel.data.reading import Reading

reference = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "docs" / "reference.py")))
PUBLIC = dict(reference.public())


def explained(value):
    """The arguments under `Args`, those that the prose names, and those of what it refers to with "as for `name`"."""
    prose, sections = reference.parts(value)
    names = {name.lstrip("*") for name in sections.get("Args", ())} | set(re.findall(r"`(\w+)`", prose))
    for other in re.findall(r"[Aa]s\sfor\s`([\w.]+)`", prose):
        (target,) = (found for name, found in PUBLIC.items() if re.fullmatch(rf"ritornel\.(nn\.)?{other}", name))
        names |= explained(target)
    return names


def faults(value):
    arguments = {parameter.name for parameter in reference.parameters(value)}
    prose, sections = reference.parts(value)
    listed = {name.lstrip("*") for name in sections.get("Args", ())}
    return ["no docstring"] * (not prose) + sorted(arguments - explained(value)) + sorted(listed - arguments)


def test_every_public_name_and_argument_is_documented():
    assert {"ritornel.Model.trace", "ritornel.Classifier.fit", "ritornel.extend.Memory.ring"} < PUBLIC.keys()
    assert {name: found for name, value in PUBLIC.items() if (found := faults(value))} == {}


def test_the_check_finds_missing_and_outdated_arguments():
    def function(data, named, listed, forgotten):
        """Uses `named`. Other arguments as for `train`.

        Args:
            listed: Is there.
            removed: Is not.
        """

    assert faults(function) == ["forgotten", "removed"]
    assert faults(lambda: None) == ["no docstring"]


def test_no_public_argument_is_untyped():
    types = {f"{name}({p.name})": p.annotation for name, value in PUBLIC.items() for p in reference.parameters(value)}
    assert [name for name, hint in types.items() if hint is inspect.Parameter.empty or "Any" in str(hint)] == []


@pytest.mark.parametrize("settings", [group[1] for group in reference.groups()], ids=lambda cls: cls.__module__)
def test_every_setting_has_a_comment(settings):
    assert {name for name, comment in reference.comments(settings).items() if comment} == set(settings.model_fields)


def test_python_and_the_command_line_have_the_same_reading_options():
    assert ReadingOptions.__annotations__.keys() == {"label", "input", "target", *Flags.__annotations__}
    assert ReadingOptions.__annotations__.keys() < Reading.model_fields.keys()


def test_the_page_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run `make reference`"


def test_the_defaults_shown_are_those_that_training_chooses():
    page = reference.page()
    melodies = ritornel.train([[60, 62, 64, 60]] * 4, tokens="pitch", epochs=1, threads=1)
    patterns = ritornel.train([["a", "b", "a"]] * 4, model="gru", relations="rbp3", epochs=1, threads=1)
    for model, name in (melodies, "keyless"), (melodies, "finds_key"), (patterns, "fusion"):
        used = str(model.info()["settings"][name]).lower()
        assert f"- `{name}={used}`" in page


def test_every_argument_is_on_the_page():
    for name, value in PUBLIC.items():
        entry = reference._entry(name, value)
        assert [each.name for each in reference.parameters(value) if not re.search(rf"\b{each.name}\b", entry)] == []
