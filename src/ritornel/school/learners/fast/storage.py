"""A fast learner's memory as a JSON file. Loading it runs no code but the primitives of the program family."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from ritornel.errors import InputError
from ritornel.files import AnyPath, replacing
from ritornel.rules.programs.storage import restore, store
from ritornel.school.learners.fast.memory import Memory
from ritornel.school.learners.fast.release_1 import translated
from ritornel.school.learners.fast.rules import Rule
from ritornel.school.learners.fast.scenes import input_names
from ritornel.school.learners.fast.templates import Template

_VERSION = 2  # version 1 differs only in the language of its rules


class _Rule(BaseModel, extra="forbid"):
    fixed: tuple[tuple[str, ...], ...]
    kinds: list[list[str]]
    program: Any
    streak: NonNegativeInt
    established: bool
    earned: list[NonNegativeInt] = Field(min_length=1)


class _Example(BaseModel, extra="forbid"):
    heard: str
    said: str
    right: bool = False
    comment: str = ""
    surprise: bool = False
    stumped: bool = False


class _Header(BaseModel):
    format: Literal["ritornel fast learner"]
    version: int


class _File(_Header):
    streak: NonNegativeInt
    frames: list[tuple[str, str]]
    rules: list[_Rule]
    examples: list[_Example]


def write_memory(memory: Memory, path: AnyPath) -> None:
    stored = _File(
        format="ritornel fast learner",
        version=_VERSION,
        streak=memory.streak,
        frames=sorted(memory.frames),
        rules=[
            _Rule(
                fixed=rule.template.fixed,
                kinds=[sorted(kinds) for kinds in rule.template.kinds],
                program=store(rule.program),
                streak=rule.streak,
                established=rule.established,
                earned=[example.number for example in rule.earned],
            )
            for rule in memory.rules
        ],
        examples=[_Example.model_validate(example, from_attributes=True) for example in memory.examples],
    )
    with replacing(path) as draft:
        draft.write_text(stored.model_dump_json(exclude_defaults=True), encoding="utf-8")


def read_memory(path: AnyPath) -> Memory:
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        version = _Header.model_validate_json(text).version
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", path) from None
    except (ValidationError, UnicodeError):
        raise InputError("is not a saved fast learner, or not the whole of one", path) from None
    if version not in range(1, _VERSION + 1):
        raise InputError(f"is a learner in format {version}; this release of Ritornel reads format {_VERSION}", path)
    try:
        return _restore(_File.model_validate_json(text))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"is a damaged learner: {' '.join(str(error).split())[:160]}", path) from None


def _restore(stored: _File) -> Memory:
    memory = Memory(frames=set(stored.frames), streak=stored.streak)
    for kept in stored.examples:
        memory.keep(replace(memory.notice(kept.heard), **dict(kept)))
    for one in stored.rules:
        template = Template(one.fixed, tuple(map(frozenset, one.kinds)))
        earned = [memory.examples[number] for number in one.earned]
        program = restore(translated(one.program) if stored.version == 1 else one.program, list(input_names(template)))
        rule = Rule(template, program, one.streak, one.established, earned)
        if not isinstance(rule.answer(earned[-1]), str):
            raise ValueError(f"the rule for '{template}' does not fit its own example")
        memory.rules.append(rule)
    return memory
