"""What `Model.explain` does: a model's rules or parts as words, JSON and diagrams."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from textwrap import TextWrapper
from typing import Any

import numpy as np

from ritornel.api import diagram, dot
from ritornel.api.arguments import Data
from ritornel.api.evaluate import label_totals
from ritornel.api.parts import Changes, Trained, members, reading_of
from ritornel.api.score import Scoring
from ritornel.core.corpus import Tally
from ritornel.core.explanation import Explanation
from ritornel.core.file import Member
from ritornel.core.predictor import Storable
from ritornel.core.rule import NO_RULE, NO_RULE_IN_TIME
from ritornel.data.attributes import COLUMN
from ritornel.data.decoding import Source
from ritornel.data.reading import Reading, Record
from ritornel.data.sources import Sources
from ritornel.errors import InputError
from ritornel.files import check_writable, replacing
from ritornel.scoring.stream import Stream, continuation
from ritornel.terminal import printable
from ritornel.threads import using_threads

Facts = dict[str, Any]  # what --json prints

_SUFFIXES = (".svg", ".png", ".dot", ".json", ".txt")
_EXPORTS = (".regex", ".lark", ".gbnf", ".py", ".sql")  # which the model writes itself
_SAMPLED, _LONGEST_SAMPLE = 2000, 200  # symbols
_MOST_LISTED = 40
_WORTH = "Bits that it spends more with one part switched off:"


class Explained(Facts):
    """It prints as words."""

    def __str__(self) -> str:
        seeds = ([f"Seed {own['seed']}", *_indented(_words(own)), ""] for own in self.get("seeds", ()))
        return "\n".join(map(printable, [line for lines in seeds for line in lines][:-1] or _words(self)))


def explain(model: Trained, data: Data | None, output: Source | None, changes: Changes) -> Explained:
    if output is not None:
        if Path(output).suffix.lower() not in _SUFFIXES + _EXPORTS:
            raise InputError(f"unknown format; explain writes {', '.join(_SUFFIXES + _EXPORTS)}", output)
        check_writable(output)
    if data is None and any(value is not None for value in changes.values()):
        raise InputError("reading options need DATA to read")
    if (reading := reading_of(model, changes)).input and data is not None:
        raise InputError("a program has no parts to measure on DATA; use evaluate or apply")
    records = None if data is None else list(Sources(data).read(reading))
    if records is not None and not any(record.symbols for record in records):
        raise InputError("holds no symbols", Sources(data))
    found = [member.predictor.explain() for member in members(model)]
    each = [
        {"seed": member.seed, "headline": headline(member)}
        | _facts(own)
        | _measured(member.predictor, reading, records)
        for member, own in zip(members(model), found, strict=True)
    ]
    explained = Explained(each[0] | ({"seeds": each} if len(each) > 1 else {}))
    if output is not None:
        suffix = Path(output).suffix.lower()
        if suffix in _EXPORTS:
            _check_exact(reading, suffix)
            content = members(model)[0].predictor.exported(suffix).encode()
        else:
            content = _file(suffix[1:], explained, leading(found[0]))
        with replacing(output) as draft:
            draft.write_bytes(content)
    return explained


def _check_exact(reading: Reading, suffix: str) -> None:
    """Another program reads characters as they stand."""
    if reading.input:
        return
    if reading.tokens != "chars" and not reading.per_file:
        raise InputError(f"only a rule of characters can be written as {suffix}; train with --tokens chars")
    if reading.lowercase:
        raise InputError(f"a rule that ignores case cannot be written as {suffix}; train without --lowercase")


def headline(member: Member) -> str | None:
    """How far its rule can be trusted, or that none was found. None if no rule was sought."""
    rule = member.predictor.rule
    return rule.headline if rule else member.report.get("rule")


def rule_words(member: Member) -> str:
    """What `explain` prints of its rule, without measuring the parts of its predictor."""
    return str(Explained({"headline": headline(member)} | _facts(member.predictor.explain())))


def leading(explanation: Explanation) -> Explanation:
    """It speaks for the whole: the first member with states or rules, or else the whole itself."""
    candidates = [explanation, *map(leading, explanation.members)]
    return next((own for own in candidates if own.states or own.rules), explanation)


def _facts(whole: Explanation) -> Facts:
    lead = leading(whole)
    facts = json.loads(json.dumps(asdict(lead))) | {"states": len(lead.states), "state_words": list(lead.states)}
    facts["uncovered"] = list(whole.uncovered or lead.uncovered)
    return facts | {"kind": whole.kind, "summary": list(whole.summary), "members": list(map(_facts, whole.members))}


def _measured(predictor: Storable, reading: Reading, records: list[Record] | None) -> Facts:
    """A part is worth the bits that the model spends more without it."""
    columns = {f"the column {n[1:] or reading.time}": n for n in predictor.attributes if n.startswith(COLUMN)}
    if records is None and (predictor.labels or columns or not any(predictor.without())):  # samples would lack them
        return {"parts": [{"name": name} for name in [*dict(predictor.without()), *columns]]}
    source = "the data given" if records else "sequences that it generated"
    records = records or list(_samples(predictor, reading))

    def bits(own: Storable, blank: str | None = None) -> float:
        told = [
            replace(r, features={n: v * np.nan if n == blank else v for n, v in r.features.items()}) for r in records
        ]
        if own.labels:
            return label_totals(Scoring(Trained(own, reading)), told)["bits_per_label"]
        return own.bits(Tally(told, reading, own.vocabulary.end).corpus(own.vocabulary))

    with using_threads(1):
        whole = bits(predictor)
        parts = [{"name": name, "bits": bits(rest) - whole} for name, rest in predictor.without()]
        parts += [{"name": name, "bits": bits(predictor, feature) - whole} for name, feature in columns.items()]
    return {"measured_on": source, "unit": "label" if predictor.labels else "symbol", "bits": whole, "parts": parts}


def _samples(predictor: Storable, reading: Reading) -> Iterator[Record]:
    rng, start, room = np.random.default_rng(0), Stream(predictor, reading), _SAMPLED
    while room > 0:
        symbols = continuation(start.copy(), rng, 1.0, [{}] * _LONGEST_SAMPLE)
        room -= len(symbols) + 1
        yield Record(symbols, "", 1, 1, ends=len(symbols) < _LONGEST_SAMPLE)


def _indented(lines: Sequence[str] | Iterator[str]) -> list[str]:
    return [line and f"  {line}" for line in lines]


def _section(title: str, lines: Sequence[str]) -> list[str]:
    rest = [f"and {len(lines) - _MOST_LISTED:,} more, which --json lists"] * (len(lines) > _MOST_LISTED)
    wrap = TextWrapper(116, subsequent_indent=" " * 6, break_long_words=False, break_on_hyphens=False).wrap
    wrapped = [part for line in lines[:_MOST_LISTED] for part in wrap(printable(line))]
    return ["", title, *_indented(wrapped + rest)] if lines else []


def _part_lines(facts: Facts) -> list[str]:
    parts = sorted(facts.get("parts", ()), key=lambda part: -part.get("bits", 0))
    return [f"{part['bits']:+z6.2f}  {part['name']}" if "bits" in part else part["name"] for part in parts]


def _words(facts: Facts) -> Iterator[str]:
    if facts.get("headline"):
        yield facts["headline"]
    yield from facts["summary"]
    has_rule = facts.get("headline") not in (None, NO_RULE, NO_RULE_IN_TIME)
    if not has_rule:
        yield from _worth(facts, "It")
    for number, member in enumerate(facts["members"], 1):
        own = member | {"stated": has_rule}
        yield from ["", f"{'Law' if has_rule else 'Member'} {number}", *_indented(_words(own))]
    if not any(member["states"] or member["rules"] for member in facts["members"]):  # or they have just been listed
        width = len(f"{max((rule['fired'] for rule in facts['rules']), default=0):,}")
        digits = len(str(len(facts["rules"])))
        rules = [
            f"{n:{digits}}. {rule['fired']:{width},}×  {rule['words']}" for n, rule in enumerate(facts["rules"], 1)
        ]
        if len(rules) > _MOST_LISTED:
            rules = [rules[n] for n in np.argsort([-rule["fired"] for rule in facts["rules"]], kind="stable")]
        yield from _section("Rules, and how often each fired in training:", rules)
        if facts["further_rules"]:
            yield f"  and {len(facts['further_rules']):,} more, which --json lists"
        if not (has_rule or facts.get("stated")):  # a law's own sentences say what its states expect
            yield from _section("States:", [f"{state}: {words}" for state, words in enumerate(facts["state_words"])])
    if has_rule or not facts["members"]:
        yield from _section(f"Exceptions in training ({len(facts['uncovered']):,}):", facts["uncovered"])
    if has_rule:
        yield from [""] * ("bits" in facts)
        yield from _worth(facts, "The model")


def _worth(facts: Facts, subject: str) -> Iterator[str]:
    if "bits" in facts:
        yield f"{subject} spends {facts['bits']:.2f} bits a {facts['unit']} on {facts['measured_on']}."
        yield from _section(_WORTH, _part_lines(facts))
    else:
        yield from _section("Its parts, which `ritornel explain MODEL DATA` measures:", _part_lines(facts))


def _file(kind: str, facts: Explained, lead: Explanation) -> bytes:
    if kind in ("json", "txt"):
        return f"{json.dumps(facts) if kind == 'json' else facts}\n".encode(errors="backslashreplace")
    if kind == "dot" and lead.states and not lead.memories:
        return dot.automaton(lead).encode(errors="backslashreplace")
    boxes = [rule.words for rule in lead.rules] or _part_lines(facts) or lead.summary
    key = " ".join([*facts["summary"], *[_WORTH] * ("bits" in facts)]).removesuffix(":")
    if lead.states:
        graph = diagram.state_diagram(lead)
    elif lead.flows:
        graph = diagram.process_diagram(lead.flows)
    else:
        graph = diagram.box_diagram(facts["kind"], boxes, key)
    return graph.encode() if kind == "dot" else diagram.drawn(graph, kind)
