"""The folders are those of docs/architecture.md, and imports point up its table."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "ritornel"
FOLDERS = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.MULTILINE)
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def own_imports(module):
    """Wherever they stand: in a function or under TYPE_CHECKING too."""
    names = (name if name in MODULES else name.rpartition(".")[0] for name in imported(MODULES[module]))
    return {name for name in names if name in MODULES} - {module}


def test_every_folder_is_described():
    assert sorted(FOLDERS) == sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))


def test_imports_point_up():
    wrong = []
    for rank, folder in enumerate(FOLDERS):
        banned = [f"ritornel.{later}." for later in FOLDERS[rank + 1 :]] + ["torch."] * (folder in ("data", "tasks"))
        for path in (PACKAGE / folder).rglob("*.py"):
            wrong += [(path.name, name) for name in imported(path) if f"{name}.".startswith(tuple(banned))]
    assert not wrong


def test_imports_make_no_circle():
    graph = {module: own_imports(module) for module in MODULES}
    assert "ritornel.core.predictor" in graph["ritornel.core.family"]  # which it imports only for its types
    TopologicalSorter(graph).prepare()  # raises CycleError, which names the circle


def test_only_the_command_line_imports_the_papers():
    importers = {m for m in MODULES for name in own_imports(m) if name.startswith("ritornel.papers")}
    assert {module.split(".")[1] for module in importers} == {"papers", "cli"}


def test_no_kind_of_model_imports_another():
    for module in MODULES:
        own = module.split(".")
        if own[1:2] == ["models"] and own[2:]:
            others = {name.split(".")[2] for name in own_imports(module) if name.startswith("ritornel.models.")}
            assert others <= {own[2]}, module
