"""`ritornel report`: one HTML page that needs no network and runs no script."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from ritornel.api import diagram
from ritornel.api.explain import leading, rule_words
from ritornel.api.model import Model
from ritornel.api.parts import members, reading_of
from ritornel.api.score import Scoring
from ritornel.data.reading import Reading, Record
from ritornel.data.sources import Data, Sources
from ritornel.data.vocabulary import END_SYMBOL
from ritornel.report import plots
from ritornel.report.breaks import Breaks
from ritornel.report.cases import Cases
from ritornel.report.walks import inline_svg, walks
from ritornel.scoring.engine import Request, Scored
from ritornel.scoring.labels import whole_records
from ritornel.scoring.totals import Totals
from ritornel.terminal import printable

_BETWEEN_EVENTS = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "  # since an activity may have spaces
_SHOWN = 4000  # symbols of running text
_FOLLOWED = 50  # sequences, among which a few are chosen to be followed through a machine
_LONGEST, _WORST, _ROLLS, _TRACED = 400, 10, 3, 40


@dataclass(frozen=True)
class _Line:
    record: Record
    surprisal: np.ndarray
    novel: np.ndarray

    @property
    def symbols(self) -> list[str]:
        return [*self.record.symbols, END_SYMBOL][: len(self.surprisal)]

    @property
    def mean(self) -> float:
        return float(self.surprisal.mean()) if len(self.surprisal) else 0.0


@dataclass
class _Sample:
    """What the page shows of data of any size: its totals, its first lines, and its most surprising ones."""

    totals: Totals = field(default_factory=Totals)
    first: list[_Line] = field(default_factory=list)
    worst: list[_Line] = field(default_factory=list)
    room: int = _SHOWN
    cases: Cases = field(default_factory=Cases)

    def add(self, scored: Scored) -> None:
        self.totals.add(scored)
        lines = list(map(_Line, scored.records, scored.by_record("surprisal"), scored.by_record("novel")))
        if lines[0].record.rows and lines[0].record.cells:  # a log, of which one case stands for its equals
            lines = [
                x for key, x in {tuple(x.record.symbols): x for x in lines}.items() if key not in self.cases.counts
            ]
            self.cases.add(scored)
            lines.sort(key=lambda line: -self.cases.counts[tuple(line.record.symbols)])
        for line in lines:
            if self.room > 0:
                self.first.append(line)
                self.room -= 1 + min(len(line.surprisal), _LONGEST)
        self.worst = heapq.nlargest(_WORST, self.worst + [x for x in lines if x.record.symbols], lambda x: x.mean)


def render(model: Model, name: str, data: Data, threads: int | None, changes: dict[str, Any]) -> str:
    """The page for the model's first member."""
    model = Model(members(model)[:1], reading_of(model))
    sources, reading, sample = Sources(data), reading_of(model, changes), _Sample()
    machine = leading((predictor := members(model)[0].predictor).explain())
    templates = jinja2.Environment(loader=jinja2.PackageLoader("ritornel.report", "."), autoescape=True)
    page = partial(templates.get_template("page.html.jinja").render, name=name, data=str(sources))
    breaks = Breaks(predictor, reading)
    page = partial(page, joint=" " * (reading.tokens != "chars"))
    if predictor.rule:
        process = machine.flows and inline_svg(diagram.process_diagram(machine.flows))
        page = partial(page, rule=rule_words(members(model)[0]), breaks=breaks, process=process)
    if predictor.labels and (machine.states or predictor.rule):  # it has no surprisals to show
        records = list(whole_records(sources.read(reading.model_copy(update={"label": None}))))
        breaks.add(records)
        return page(walks=machine.states and walks(model, machine, records[:_FOLLOWED]))
    for (scored,) in Scoring(model, changes, threads).blocks(sources, Request(credit=True)):
        sample.add(scored)
        breaks.add(scored.records)
    if sample.cases.counts:
        page = partial(page, joint=_BETWEEN_EVENTS)
    totals = sample.totals.result()
    ceiling = max(2, math.ceil(np.quantile(np.concatenate([[0], *(line.surprisal for line in sample.first)]), 0.98)))

    def shown(line: _Line) -> dict[str, Any]:
        figures = zip(line.symbols[:_LONGEST], line.surprisal, line.novel, strict=False)
        symbols = [(printable(s), bits, plots.colour(bits, ceiling), novel) for s, bits, novel in figures]
        count = sample.cases.counts[tuple(line.record.symbols)]
        return {
            "record": line.record,
            "count": count,
            "mean": line.mean,
            "symbols": symbols,
            "cut": len(line.surprisal) > _LONGEST,
        }

    return page(
        walks=machine.states
        and walks(model, machine, [line.record for line in sample.first[:_FOLLOWED] + sample.worst]),
        totals=totals,
        first=sorted(map(shown, sample.first), key=lambda line: -line["count"]),
        time_lines=list(sample.cases.time_lines(model)),
        variants=len(sample.cases.counts),
        worst=list(map(shown, sample.worst)),
        everything=len(sample.first) >= totals["sequences"],
        key=[(bits, plots.colour(bits, ceiling)) for bits in np.linspace(0, ceiling, 5)],
        pictures=_pictures(model, reading, sample.first, ceiling),
    )


def _pictures(model: Model, reading: Reading, lines: list[_Line], ceiling: float) -> Iterator[tuple[str, str, str]]:
    for line in lines[:_ROLLS]:
        if (notes := _notes(line, reading)) is not None:
            note = "Each note is coloured by its surprisal." + f" The first {_ROLLS} are drawn." * (len(lines) > _ROLLS)
            yield f"Melody {line.record.name}", note, plots.piano_roll(notes, ceiling)
    candidates = [line.record.symbols[:_TRACED] for line in lines if line.record.symbols] or [[]]
    symbols = max(candidates, key=lambda symbols: len(symbols) - len(set(symbols)))
    if symbols and (votes := model.trace(symbols).votes) is not None:
        note = "For each symbol of one sequence: the probability that the head gave to repeating each earlier one."
        yield "What the repeat head pointed at", note, plots.pointers(symbols, votes)
    if symbols and (trace := model.trace(min(candidates, key=lambda symbols: abs(len(symbols) - 16)))).memory:
        note = "Their actions and contents over one sequence."
        yield "What the memories did", note, plots.memory_trace(trace.inputs, trace.memory)
    if len(curve := model.info().get("curve") or []) > 1 and "valid_bits" in curve[0]:
        yield "Learning curve", "Measured during training, on its validation data.", plots.learning_curve(curve)


def _notes(line: _Line, reading: Reading) -> pd.DataFrame | None:
    record, count = line.record, min(len(line.record.symbols), _LONGEST)
    if "onset" in record.features:
        notes = {name: record.features[name][:count] for name in ("pitch", "onset", "duration")}
    elif reading.tokens == "pitch":
        notes = {"pitch": np.array(record.symbols[:count], int), "onset": np.arange(count), "duration": np.ones(count)}
    else:
        return None
    return pd.DataFrame(notes | {"surprisal": line.surprisal[:count]}) if count else None
