"""`ritornel demo`."""

import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ritornel.api.model import Model

_WIDTH = 116


def demo() -> None:
    """Learn, explain and check a column, a folder of files and a trace, on real data that is at hand."""
    _column()
    with tempfile.TemporaryDirectory() as folder:
        _files(Path(folder))
    with tempfile.TemporaryDirectory() as folder:
        _traces(Path(folder))
    print("On your own file:  ritornel train FILE -o my.model && ritornel explain my.model")


def _column() -> None:
    import pandas as pd

    from ritornel.api.train import train
    from ritornel.papers.demo import locale_names

    names = locale_names()
    print(f"1. A column: the {len(names):,} names of locales that Unicode lists, such as en_GB and zh_Hant_HK\n")
    values = ["tlh_Latn_DE", "en-GB", "en_gb"]
    model = train(pd.DataFrame({"locale": names}), text="locale")
    _show(model, pd.DataFrame({"locale": values}), values)


def _files(folder: Path) -> None:
    from ritornel.api.train import train
    from ritornel.papers.demo import write_package_files

    write_package_files(folder)
    count = len(list(folder.iterdir()))
    print(f"2. A folder: {count} JSON files about the installed packages. Ritornel is not told their format\n")
    model = train(folder, per_file=True)
    whole = '{"metadata": {"name": "new", "requires_dist": ["one", "two"]}, "files": 7}'
    texts = [whole, whole.replace("]", ""), whole.replace(",", "", 1)]
    paths = [folder / f"new-{number}.json" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, "utf-8")
    _show(model, paths, texts)


def _traces(folder: Path) -> None:
    from ritornel.api.train import train
    from ritornel.papers.demo import removal_traces

    traces = removal_traces(folder)
    print(f"3. A trace: the system calls of Python's shutil.rmtree, as it removes {len(traces)} folders just now\n")
    usual = min((trace for trace in traces if "unlink" in trace), key=len)
    cases = [usual, [call for call in usual if call != "close"], [*usual, "unlink"]]
    _show(train(traces), cases, [" ".join(case) for case in cases])


def _show(model: "Model", data: Any, titles: Sequence[str]) -> None:
    """Its rule, and its verdict on each of `data`."""
    print(textwrap.indent(str(model.explain()), "   "), end="\n\n")
    verdicts = model.check(data)
    for title, is_valid, reason in zip(titles, verdicts.valid, verdicts.reason, strict=True):
        print(f"   {'valid  ' if is_valid else 'INVALID'}  {title}")
        if not is_valid:
            print(textwrap.fill(reason, _WIDTH, initial_indent=" " * 12, subsequent_indent=" " * 12))
    print()
