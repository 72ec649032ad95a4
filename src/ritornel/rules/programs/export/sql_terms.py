"""Texts, patterns and local names, as DuckDB writes them."""

import re


def literal(text: str) -> str:
    """Control characters are spelled by number, so that the file has none and a text stays on its line."""
    parts = re.split(r"([\x00-\x1f\x7f-\xa0\u2028\u2029\u202f])", text)
    quoted = ["'" + part.replace("'", "''") + "'" for part in parts]
    quoted[1::2] = [f"chr({ord(character)})" for character in parts[1::2]]
    return quoted[0] if len(parts) == 1 else "(" + " || ".join(quoted) + ")"


def sql_pattern(pattern: re.Pattern[str]) -> str:
    return literal(re.sub(r"[\n\xa0\u202f]", lambda found: f"\\x{{{ord(found[0]):x}}}", pattern.pattern))


def groups_of(text: str, pattern: re.Pattern[str]) -> str:
    """A struct of the first match's groups, g1 and so on, which are empty if there is none."""
    return f"regexp_extract({text}, {sql_pattern(pattern)}, {[f'g{n + 1}' for n in range(pattern.groups)]})"


def let(name: str, value: str, body: str) -> str:
    """A macro's argument is written out again wherever it is used, and this computes it once."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"
