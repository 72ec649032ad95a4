"""N-best lists as recognisers and decoders write them. The manual's page on language models shows each format."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

from ritornel.data.decoding import check_expansion, plain_suffix, read_text
from ritornel.data.faults import warn
from ritornel.data.formats import FORMATS
from ritornel.data.reading import Reading
from ritornel.data.tables import cell_text
from ritornel.errors import InputError, unknown_name

NBEST_FORMATS = ("rnnlm", "kaldi", "moses", "table", "counted", "espnet")

_TABLES = {suffix: FORMATS[name].reader for name in ("delimited", "jsonl", "xlsx") for suffix in FORMATS[name].suffixes}
_COLUMNS = {
    "hypothesis": ("hypothesis", "hyp", "text", "words"),
    "id": ("id", "utterance", "utterance_id", "utt", "utt_id"),
    "score": ("score", "acoustic", "acoustic_score", "am_score"),
    "reference": ("reference", "ref"),
}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_RANKED = re.compile(r"(.+)-\d+")
_COUNTED = re.compile(rf"{_NUMBER.pattern}\t{_NUMBER.pattern}\t\d+(\t.*)?")

Lines = list[tuple[int, str]]


@dataclass(slots=True)
class Hypothesis:
    utterance: str
    key: str  # as the file names it
    text: str
    source: str
    line: int
    score: float | None = None  # higher is better
    errors: int | None = None  # only where the file states them


@dataclass
class Utterance:
    name: str
    source: str
    hypotheses: list[Hypothesis] = field(default_factory=list)
    reference: str | None = None
    reference_length: int | None = None  # only where the file states it


def _lines(path: str) -> Lines:
    lines = [(number, text) for number, line in enumerate(read_text(path).split("\n"), 1) if (text := line.strip())]
    if not lines:
        raise InputError("the file is empty", path)
    return lines


def _head(line: str) -> tuple[str, str]:
    head, rest, *_ = *line.split(None, 1), "", ""
    return head, rest


def _number(text: str, what: str, source: str, line: int) -> float:
    if not _NUMBER.fullmatch(plain := text.strip().replace("−", "-")) or not math.isfinite(float(plain)):
        raise InputError(f"expected {what} such as -12.5, found {text.strip()[:40]!r}", source, line)
    return float(plain)


def _grouped(hypotheses: Iterable[Hypothesis], source: str) -> list[Utterance]:
    utterances: dict[str, Utterance] = {}
    for entry in hypotheses:
        utterances.setdefault(entry.utterance, Utterance(entry.utterance, source)).hypotheses.append(entry)
    return list(utterances.values())


def _keyed(lines: Lines, source: str, ranked: bool) -> Iterator[Hypothesis]:
    # Words can be numbers too, but seldom with a sign or a decimal point, and not on most lines.
    seconds = [_head(_head(line)[1])[0] for _, line in lines]
    scored = 2 * sum(bool(_NUMBER.fullmatch(second)) and not second.isdigit() for second in seconds) > len(lines)
    for number, line in lines:
        key, text = _head(line)
        if ranked and not _RANKED.fullmatch(key):
            raise InputError(f"expected a key such as utterance-1, found {key[:40]!r}", source, number)
        second, rest = _head(text)
        text, score = (rest, _number(second, "a score", source, number)) if scored else (text, None)
        yield Hypothesis(key.rpartition("-")[0] if ranked else key, key, text, source, number, score)


def _moses(lines: Lines, source: str) -> Iterator[Hypothesis]:
    for number, line in lines:
        fields = [part.strip() for part in line.split("|||")]
        if len(fields) < 2:
            raise InputError("expected ID ||| WORDS ||| FEATURES ||| SCORE", source, number)
        score = _number(fields[min(3, len(fields) - 1)], "a total score", source, number) if len(fields) > 2 else None
        yield Hypothesis(fields[0], fields[0], fields[1], source, number, score)


def _counted(lines: Lines, source: str) -> Utterance:
    (number, first), *rest = lines
    length, reference = _head(first)
    if not length.isdecimal() or len(length) > 9 or not rest:
        raise InputError("expected the reference's length and the reference, and then hypotheses", source, number)
    name, hypotheses = Path(source).name, []
    for number, line in rest:
        rate, score, _, text, *_ = *line.split(None, 3), "", "", ""
        if not 0 <= (error_rate := _number(rate, "an error rate", source, number)) < 1e9:
            raise InputError(f"the error rate {rate[:40]} is out of range", source, number)
        facts = _number(score, "a score", source, number), round(error_rate * int(length))
        hypotheses.append(Hypothesis(name, name, text, source, number, *facts))
    return Utterance(name, source, hypotheses, reference, int(length))


def _table(path: str) -> list[Utterance]:
    check_expansion(path)
    read = resolve_name(_TABLES.get(plain_suffix(path), FORMATS["delimited"].reader))
    for name in _COLUMNS["hypothesis"]:
        try:
            records = list(read(path, Reading(text=name)))
            break
        except InputError as error:
            if "unknown column" not in str(error):
                raise
    else:
        raise InputError("an n-best table needs the columns id and hypothesis, and may have score and reference", path)
    spelled = {"_".join(column.casefold().split()): column for column in records[0].cells[0]}
    found = {ours: spelled[name] for ours, names in _COLUMNS.items() for name in reversed(names) if name in spelled}
    if "id" not in found:
        raise InputError(f"an n-best table needs a column named id; the columns are: {', '.join(spelled)}", path)
    utterances: dict[str, Utterance] = {}
    for record in records:
        cells = {ours: _text(record.cells[0].get(column)) for ours, column in found.items()}
        if not (name := cells["id"]):
            raise InputError("the id is empty", path, record.row)
        score = _number(cells["score"], "a score", path, record.row) if "score" in cells else None
        utterance = utterances.setdefault(name, Utterance(name, path))
        utterance.hypotheses.append(Hypothesis(name, name, cells["hypothesis"], path, record.row, score))
        utterance.reference = utterance.reference or cells.get("reference")
        if utterance.reference and cells["reference"].split() not in ([], utterance.reference.split()):
            raise InputError(f"{name!r} has two different references", path, record.row)
    return list(utterances.values())


def _text(cell: object) -> str:
    return " ".join(map(cell_text, cell)) if isinstance(cell, list) else cell_text(cell).strip()


def _espnet(ranks: list[Path]) -> Iterator[Hypothesis]:
    """Each rank's folder has `ID WORDS` in `text`, and `ID tensor(SCORE)` in `score`."""
    for folder in sorted(ranks, key=lambda folder: (len(folder.name), folder.name)):
        text = str(folder / "text")
        hypotheses = [Hypothesis(_head(line)[0], *_head(line), text, number) for number, line in _lines(text)]
        _add_scores(hypotheses, str(folder / "score"), "score")
        yield from hypotheses


def _guess_format(lines: Lines) -> str:
    keys = [_head(line)[0] for _, line in lines]
    header = set(re.split(r'["\s,;]+', lines[0][1].casefold()))
    if any("|||" in line for _, line in lines):
        return "moses"
    if header.intersection(_COLUMNS["id"]) and header.intersection(_COLUMNS["hypothesis"]):
        return "table"
    if keys[0].isdecimal() and len(lines) > 1 and _COUNTED.fullmatch(lines[1][1]) and "." in keys[1]:
        return "counted"
    ranked = [key for key in keys if _RANKED.fullmatch(key)]
    return "kaldi" if len(set(ranked)) == len(ranked) > len(keys) / 2 else "rnnlm"


def _read_file(path: str, format: str | None) -> list[Utterance]:
    format = format or ("table" if plain_suffix(path) in _TABLES else None)
    lines = [] if format == "table" else _lines(path)
    if (format := format or _guess_format(lines)) == "table":
        return _table(path)
    if format == "counted":
        return [_counted(lines, path)]
    return _grouped(_moses(lines, path) if format == "moses" else _keyed(lines, path, format == "kaldi"), path)


def _add_scores(hypotheses: Iterable[Hypothesis], path: str, what: Literal["score", "cost"]) -> None:
    numbers: dict[str, float] = {}
    for number, line in _lines(path):
        key, text = _head(line)
        if key in numbers:
            raise InputError(f"{key!r} has a second {what}; each hypothesis needs a key of its own", path, number)
        numbers[key] = _number(re.sub(r"^tensor\(([^,]*).*\)$", r"\1", text), f"a {what}", path, number)
    for entry in hypotheses:
        if entry.key not in numbers:
            raise InputError(f"{path} has no {what} for {entry.key!r}", entry.source, entry.line)
        entry.score = (entry.score or 0) + (-numbers[entry.key] if what == "cost" else numbers[entry.key])


def _attach_references(utterances: Sequence[Utterance], path: str) -> None:
    """Lines are `ID WORDS...`, or bare sentences where the ids count them from 0, as in Moses."""
    lines = [line.strip() for line in read_text(path).split("\n")[:-1]]
    references = dict(map(_head, filter(None, lines)))
    names = [utterance.name for utterance in utterances]
    if 2 * len(references.keys() & names) <= len(names) and set(names) == set(map(str, range(len(names)))):
        if len(lines) < len(names) or any(lines[len(names) :]):
            raise InputError(f"{len(lines)} references for {len(names)} utterances", path)
        references = {str(index): line for index, line in enumerate(lines)}
    for utterance in utterances:
        if utterance.name not in references:
            raise InputError(f"no reference for {utterance.name!r}; each line is an id and its words", path)
        utterance.reference, utterance.reference_length = references[utterance.name], None
        for hypothesis in utterance.hypotheses:
            hypothesis.errors = None


def read_nbest(
    path: str, format: str | None = None, costs: Sequence[str] = (), references: str | None = None
) -> list[Utterance]:
    """Read a file, or every file under a folder. `costs` are Kaldi's `KEY COST` files, where lower is better."""
    if format is not None and format not in NBEST_FORMATS:
        raise unknown_name("--format", format, NBEST_FORMATS)
    files = [path]
    if Path(path).is_dir():
        files = [str(file) for file in sorted(Path(path).rglob("*")) if file.is_file() and file.name[0] != "."]
    ranks = [file.parent for file in map(Path, files) if file.match("*best_recog/text") and Path(path).is_dir()]
    if format == "espnet" or (ranks and not format):
        utterances = _grouped(_espnet(ranks), path)
    else:
        utterances = [utterance for file in files for utterance in _read_file(file, format)]
    if not utterances:
        raise InputError("holds no 1best_recog/text" if format == "espnet" else "the folder is empty", path)
    if len(utterances) > 1 and all(len(utterance.hypotheses) == 1 for utterance in utterances):
        warn("every utterance has one hypothesis. Rivals must share an id, or differ only in a final -1, -2, ...", path)
    hypotheses = [entry for utterance in utterances for entry in utterance.hypotheses]
    for file in costs:
        _add_scores(hypotheses, file, "cost")
    if references is not None:
        _attach_references(utterances, references)
    if odd := next((entry for entry in hypotheses if (entry.score is None) != (hypotheses[0].score is None)), None):
        raise InputError("some hypotheses have a score and others none", odd.source, odd.line)
    return utterances
