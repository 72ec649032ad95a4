"""For `grammars.py`: the reference parser of each format, and files with one mark changed."""

import ast
import json
import random
import string
import tomllib
import warnings
from collections.abc import Callable, Iterable
from typing import Any
from xml.etree import ElementTree

import tinycss2


def _parse_css(text: str) -> None:
    """tinycss2 closes whatever the file leaves open, so a last rule is added, which must then stand by itself."""
    rules = tinycss2.parse_stylesheet(text + "\nlast{}", skip_comments=True, skip_whitespace=True)
    if not rules or rules[-1].type != "qualified-rule" or tinycss2.serialize(rules[-1].prelude) != "last":
        raise ValueError("something is left open")
    _check_css(rules)


def _check_css(nodes: Iterable[Any]) -> None:
    for node in nodes:
        if node.type == "error":
            raise ValueError(node.message)
        if node.type in ("qualified-rule", "at-rule"):
            _check_css(node.prelude)
            _check_css(tinycss2.parse_blocks_contents(node.content or []))
        elif node.type == "declaration":
            _check_css(node.value)
        else:
            _check_css(getattr(node, "content", None) or getattr(node, "arguments", []))


PARSERS: dict[str, Callable[[str], object]] = {
    "json": json.loads,
    "xml": lambda text: ElementTree.fromstring(text.encode()),
    "css": _parse_css,
    "toml": tomllib.loads,
    "py": ast.parse,
}


def is_valid(suffix: str, text: str) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            PARSERS[suffix](text)
        except (ValueError, SyntaxError, LookupError):
            return False
    return True


def damaged(suffix: str, text: str, rng: random.Random) -> str | None:
    """With one of its marks dropped, or replaced by another of them, so that it is invalid. None if 50 tries fail."""
    places = [place for place, character in enumerate(text) if character in string.punctuation]
    for _ in range(50 if places else 0):
        place = rng.choice(places)
        mark = rng.choice(["", text[rng.choice(places)]])
        changed = text[:place] + mark + text[place + 1 :]
        if not is_valid(suffix, changed):
            return changed
    return None
