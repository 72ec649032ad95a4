"""Running exported code."""

import ast
import sys

import pytest

from ritornel.api.parts import members

duckdb = pytest.importorskip("duckdb")


def by_python(source, rows):
    imported = {node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)}
    assert {getattr(node, "module", node.names[0].name).split(".")[0] for node in imported} <= sys.stdlib_module_names
    module = {}
    exec(source, module)
    return [module["fill"](*row) for row in rows]


def by_sql(source, rows, kind="VARCHAR"):
    names = [f"c{number}" for number in range(len(rows[0]))]
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute(source)
        database.execute(f"CREATE TABLE t (n INTEGER, {', '.join(f'{name} {kind}' for name in names)})")
        database.executemany(f"INSERT INTO t VALUES (?{', ?' * len(names)})", [(n, *r) for n, r in enumerate(rows)])
        return [row[0] for row in database.execute(f"SELECT fill_in({', '.join(names)}) FROM t ORDER BY n").fetchall()]


def exported(model, suffix):
    return members(model)[0].predictor.exported(suffix)
