"""The folders are those of docs/architecture.md, and imports point up its table."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "ritornel"
FOLDERS = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.MULTILINE)


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_folder_is_described():
    assert sorted(FOLDERS) == sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))


def test_imports_point_up():
    wrong = []
    for rank, folder in enumerate(FOLDERS):
        banned = [f"ritornel.{later}." for later in FOLDERS[rank + 1 :]] + ["torch."] * (folder in ("data", "tasks"))
        for path in (PACKAGE / folder).rglob("*.py"):
            wrong += [(path.name, name) for name in imported(path) if f"{name}.".startswith(tuple(banned))]
    assert not wrong
