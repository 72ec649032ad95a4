"""Whatever is done to a file, its reader gives sound records or one InputError that names the file."""

import io
import random
import re
import zipfile

import numpy as np
import openpyxl
import pytest

from ritornel.data.nbest import read_nbest
from ritornel.data.reading import Reading
from ritornel.data.sources import Sources
from ritornel.errors import InputError

KERN = """**kern\t**kern
*I"Bass\t*I"Air
*>[A,A,B]\t*>[A,A,B]
*M3+2/8\t*M3+2/8
*>A\t*>A
4C\t[4g
=1!|:\t=1!|:
*\t*^
2.D-\t8g]\t3%2e 4cc#
.\t8ddq\t.
*\t*v\t*v
*>B\t*>B
=2:|!\t=2:|!
0r\t12f_
*x\t*x
*-\t*-
"""
ABC = """%%propagate-accidentals octave
X:1
T:Tune
M:(2+3)/8
L:1/8
P:A2(AB)2
V:1 name="Air" transpose=-2
K:Gmix ^c clef=treble-8
P:A
|:"C"{/d}c2>^F-|F z/ (3:2:3E/F/G/|1,3 !trill!C3:|[2 [CE]2 +CE+ & x2||
P:B
[L:1/4][K:Bbm]Z2|_B,,<a'3/2::d|]
"""
XML = """<?xml version="1.0" encoding="UTF-8"?>
<score-partwise><part-list><score-part id="P1"><part-name>Air</part-name></score-part></part-list><part id="P1">
<measure number="1"><attributes><divisions>2</divisions><time><beats>3+2</beats><beat-type>8</beat-type></time>
<transpose><chromatic>-2</chromatic><octave-change>1</octave-change></transpose></attributes>
<barline><repeat direction="forward"/><ending number="1, 2" type="start"/></barline>
<note><pitch><step>C</step><alter>1</alter><octave>4</octave></pitch><duration>2</duration><tie type="start"/></note>
<backup><duration>1</duration></backup><forward><duration>1</duration></forward>
<note><grace/><pitch><step>D</step><octave>5</octave></pitch></note>
<barline><repeat direction="backward" times="3"/></barline></measure>
<measure number="2"><note><pitch><step>E</step><octave>4</octave></pitch><duration>3</duration></note></measure>
</part></score-partwise>"""
XES = """<log><trace><string key="concept:name" value="c1"/>
<event><string key="concept:name" value="Pay"/><date key="time:timestamp" value="2024-03-01T09:30:00Z"/></event>
<event><string key="concept:name" value="Open"/><date key="time:timestamp" value="2024-03-01T10:00:00+02:00"/></event>
</trace></log>"""
EVENTS = {"sequence": "case", "symbol": "act", "sort_by": "when"}
MUSIC = [
    {"voice": "top"},
    {"voice": "top", "repeats": "expand", "grace": True, "predict": "pitch+ioi"},
    {"part": "1", "voice": "top", "predict": "duration", "grid": 4},
]


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def workbook():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in ["case", "act", "when"], [1, "a", 2], [1, "b", 1.5]:
        book.active.append(row)
    book.save(content)
    with zipfile.ZipFile(content) as archive:  # without the time of writing, so that every run damages the same bytes
        return zipped({name: archive.read(name) for name in archive.namelist() if not name.startswith("docProps")})


MXL = zipped({"META-INF/container.xml": '<container><rootfile full-path="s.xml"/></container>', "s.xml": XML})
# A sample, and the ways to read it; none for an n-best list.
SAMPLES = {
    "a.krn": (KERN, MUSIC),
    "a.abc": (ABC, MUSIC),
    "a.musicxml": (XML, MUSIC),
    "a.mxl": (MXL, MUSIC),
    "a.xes": (XES, [{}, {"sort_by": "time:timestamp"}]),
    "a.xlsx": (workbook(), [EVENTS]),
    "a.csv": ('Title\ncase,act,when\n1,"a, ""b""",13/01/2024 10:00\n1,c,2/1/2024\n', [EVENTS, {"text": "act"}]),
    "a.tsv": ('case\tact\twhen\n1\t"60\n62"\t2.5\n1\t64\t10\n', [EVENTS, {"text": "act", "tokens": "pitch"}]),
    "a.jsonl": (
        '{"case": 1, "act": ["a", 2], "when": 3}\n{"case": 1, "act": "b", "when": 1e1}\n',
        [EVENTS, {"text": "act"}],
    ),
    "kaldi": ("u-1 -1.5 a b\nu-2 -2\nv-1 -7 3 c\n", None),
    "moses": ("0 ||| a b ||| lm= -9 ||| -1.5\n0 |||  ||| lm= 0 ||| -2\n", None),
    "counted": ("2\ta b\n0.5\t-1.5\t2\ta c\n0.0\t-2\t2\ta b\n", None),
    "list.csv": ("id,hypothesis,score,reference\nu,a b,-1.5,a\nu,,-2,\n", None),
    "list.jsonl": ('{"id": 0, "hyp": ["a"], "score": -1.5}\n{"id": 0, "hyp": "", "score": -2}\n', None),
}
NUMBERS = [
    "",
    "0",
    "00",
    "-1",
    "nan",
    "inf",
    "1e308",
    "1e-320",
    "1e999",
    "²",
    "٣",
    "99999999999",
    "9" * 400,
    "9" * 5000,
]
SIGNS = [*"\t\n\r \0\"',;:|[]{}()<>/\\=*^_-+.%&!\xa0\u2028é", "\\ud800", "null", "*-", "*v", "*+", "**kern", "[]"]


def damaged(sample, rng):
    if isinstance(sample, bytes):
        content = bytearray(sample)
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.choice([0, 12, 14, 255, rng.randrange(256)])
        return bytes(content)
    parts = re.findall(r"\d+|[A-Za-z]+|.", sample, re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        at, other, kind = rng.randrange(len(parts)), rng.randrange(len(parts)), rng.randrange(6)
        if kind < 2:
            parts[rng.choice([i for i, part in enumerate(parts) if part.isdigit()] or [at])] = rng.choice(NUMBERS)
        elif kind == 2:
            parts[at] = rng.choice([parts[other], parts[at] * 400, ""])
        elif kind == 3:
            parts.insert(at, rng.choice(SIGNS))
        elif kind == 4:
            parts[at:at] = parts[other : other + rng.randint(1, 30)]
        else:
            parts[at : at + rng.randint(1, 30)] = [""]
    return "".join(parts).encode()


def check(path, options):
    if options is None:
        hypotheses = [hypothesis for utterance in read_nbest(str(path)) for hypothesis in utterance.hypotheses]
        assert hypotheses
        assert all(np.isfinite(hypothesis.score or 0) and (hypothesis.errors or 0) >= 0 for hypothesis in hypotheses)
        return
    for record in Sources(path).read(Reading().updated(options)):
        assert all(isinstance(symbol, str) for symbol in record.symbols)
        assert record.rows is None or len(record.rows) == len(record.symbols)
        for name, values in record.features.items():
            assert len(values) == len(record.symbols)
            assert (np.abs(values[~np.isnan(values)] if name == "@" else values) < 1e30).all(), (
                name
            )  # so finite in float32 too


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_records_or_an_input_error(tmp_path, name):
    (sample, ways), path, rng = SAMPLES[name], tmp_path / name, random.Random(name)
    path.write_bytes(sample if isinstance(sample, bytes) else sample.encode())
    for options in ways or [None]:
        check(path, options)
    for _ in range(40 if name == "a.xlsx" else 150):
        path.write_bytes(damaged(sample, rng))
        try:
            check(path, ways and rng.choice(ways))
        except InputError as error:
            assert str(error).startswith(str(path))
