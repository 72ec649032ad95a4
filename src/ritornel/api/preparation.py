"""From a caller's options and data to the vocabulary and corpora that a family trains on."""

import itertools
import logging
import tomllib
from collections.abc import Iterable
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
from pydantic import Field, TypeAdapter

from ritornel.api.calls import as_calls
from ritornel.api.model import load
from ritornel.api.parts import reading_of
from ritornel.api.words_or_characters import needs_characters
from ritornel.core.corpus import Corpus, Tally
from ritornel.core.file import holds_model, read_model
from ritornel.core.predictor import Storable
from ritornel.data import default_tokens
from ritornel.data.decoding import Source, read_text
from ritornel.data.reading import Reading, Record
from ritornel.data.sources import Sources
from ritornel.data.tables import as_symbols
from ritornel.data.tokenisers import CALLS, compose
from ritornel.data.vocabulary import OTHER_LENGTH, REMEMBERED, Vocabulary
from ritornel.data.xes_columns import ACTIVITY, CASE
from ritornel.errors import InputError
from ritornel.options import Options, as_keywords

MOST_SYMBOLS = 2_000_000  # in a vocabulary
MOST_SEEDS = 100_000
_PITCHES = [str(pitch) for pitch in range(128)]
_RENUMBER_NOTES = ("melody", "ppm")  # these kinds take their notes in a vocabulary of any order


class VocabularySettings(Options):
    min_count: int = Field(1, ge=1)  # rarer symbols are left out of the vocabulary
    remembered: int = Field(REMEMBERED, ge=1)  # how many novel symbols a sequence tells apart


class WrittenAlphabet(list[str]):
    """The symbols of a text file. They are cut like the data, and so again once its tokens have been chosen."""


def read_config(path: Source) -> dict[str, Any]:
    try:
        return as_keywords(tomllib.loads(read_text(path)).items(), path)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}", path) from None


def settled_options(given: dict[str, Any]) -> tuple[dict[str, Any], Reading]:
    """The arguments of `train` with every file that they name read once, here, and the reading that they ask for."""
    options = {name: value for name, value in given.items() if value is not None}
    config = options.pop("config", None)
    options["set"] = (read_config(config) if config else {}) | dict(options.get("set", {}))
    if isinstance(options.get("init"), str | PathLike):
        options["init"] = load(options["init"])
    changes = {name: value for name, value in (options["set"] | options).items() if name in Reading.model_fields}
    reading = reading_of(options["init"], changes) if "init" in options else Reading().updated(changes)
    options |= {name: getattr(reading, name) for name in changes.keys() & options if isinstance(options[name], list)}
    if "alphabet" in options and not isinstance(options["alphabet"], WrittenAlphabet):
        options["alphabet"] = read_alphabet(options["alphabet"], reading)
    return options, reading


def choose_reading(
    records: Iterable[Record], options: dict[str, Any], reading: Reading, rule_deadline: float | None = None
) -> tuple[Iterable[Record], Reading]:
    """Training `records` and their `reading`, with the tokens chosen. The settled `options` gain what was chosen.

    With a `rule_deadline`, the model is to have a rule, and until then one may be sought to help the choice.
    """
    if "init" in options or reading.input:
        return records, reading
    tokens_given = "tokens" in options["set"] | options
    has_one_column = isinstance(reading.symbol or "", str) and "," not in (reading.symbol or "")
    if rule_deadline is not None and has_one_column and not (tokens_given or reading.per_file):
        records, are_calls = as_calls(records, reading, rule_deadline)
        if are_calls:
            options["tokens"] = CALLS
            return records, reading.updated({"tokens": CALLS})
    if reading.symbol:
        return records, reading
    alphabet = options.get("alphabet", ())
    written = isinstance(alphabet, WrittenAlphabet)
    by_rule = None if rule_deadline is None else partial(needs_characters, deadline=rule_deadline)
    records, changes = default_tokens.choose(records, reading, tokens_given, () if written else alphabet, by_rule)
    if not changes:
        return records, reading
    options |= changes
    reading = reading.updated(changes)
    if written:
        symbols = reading.fold([symbol for text in alphabet for symbol in reading.split(text)])
        options["alphabet"] = list(dict.fromkeys(symbols))
    return records, reading


def unnamed_columns(records: Iterable[Record], reading: Reading) -> tuple[Iterable[Record], dict[str, str]]:
    """The same records; and if they are a log whose columns nobody named, the options that a model should remember."""
    rest = iter(records)
    first = list(itertools.islice(rest, 1))
    is_xes = not reading.symbol and any(record.rows and record.cells for record in first)
    return itertools.chain(first, rest), {"sequence": CASE, "symbol": ACTIVITY} if is_xes else {}


def share_alphabet(options: dict[str, Any], records: list[Record], reading: Reading) -> None:
    """Give the settled `options` the alphabet of all `records`, if a part of them is to train a closed vocabulary."""
    if options.get("closed") and not options.keys() & {"alphabet", "init"}:
        least = VocabularySettings.parse({"min_count": (options["set"] | options).get("min_count", 1)}).min_count
        options["alphabet"] = sorted(Tally(records, reading, True).vocabulary(True, least).ids)


def contents(records: list[Record]) -> list[object]:
    """What stands for the data in the key of a stored result."""
    return [[record.symbols, record.features, record.label, record.ends, record.follows] for record in records]


class Switches(Options):
    """The settings that reach `train` as arguments, where the text "false" would count as true."""

    closed: bool = False
    no_end: bool = False
    search: bool = False


def parse_seeds(seeds: str | int | Iterable[int]) -> list[int]:
    """`1-10`, `1,4,7`, or the numbers themselves."""
    try:
        listed = _seeds_in(seeds) if isinstance(seeds, str) else [seeds] if isinstance(seeds, int) else seeds
        numbers = TypeAdapter(list[int]).validate_python(itertools.islice(listed, MOST_SEEDS + 1))
    except (ValueError, TypeError):
        numbers = []
    if not numbers or not all(0 <= seed < 2**63 for seed in numbers):
        raise InputError(f"seeds are whole numbers from 0 up, as in 1-10 or 1,4,7, not {seeds!r}")
    if len(numbers) > MOST_SEEDS:
        raise InputError(f"too many seeds: the limit is {MOST_SEEDS:,}")
    return list(dict.fromkeys(numbers))


def _seeds_in(text: str) -> Iterable[int]:
    spans = [[int(bound) for bound in part.split("-", 1)] for part in text.split(",")]
    if any(span[0] > span[-1] for span in spans):
        raise ValueError("a range runs backwards")
    return (seed for span in spans for seed in range(span[0], span[-1] + 1))


def read_alphabet(alphabet: Source | Iterable[object], reading: Reading) -> list[str]:
    """The symbols of a model, an ARPA file, a list, or a text file that is tokenised like the data."""
    kind: type[list[str]] = list
    if not isinstance(alphabet, str | PathLike):
        symbols = reading.fold(as_symbols(alphabet, reading))
    elif holds_model(alphabet):
        symbols = read_model(alphabet)[0][0].predictor.vocabulary.symbols[1:]
    else:
        kind = WrittenAlphabet
        lines = read_text(alphabet).split("\n")
        if reading.symbol:  # the name of an event may hold spaces
            symbols = [compose(line.strip()) for line in lines if line.strip()]
        else:
            symbols = [symbol for row, line in enumerate(lines, 1) for symbol in reading.split(line, alphabet, row)]
        symbols = reading.fold(symbols)
    if not symbols:
        raise InputError("the alphabet has no symbols", alphabet if isinstance(alphabet, str | PathLike) else None)
    return kind(dict.fromkeys(symbols))


def prepare(
    sources: Sources,
    records: Iterable[Record],
    validation: Sources | None,
    reading: Reading,
    settings: VocabularySettings,
    *,
    closed: bool,
    end: bool,
    alphabet: list[str] | None = None,
    start: Storable | None = None,
    factored: bool = False,
) -> tuple[Corpus, Corpus | None]:
    """The training and validation corpora. `records` are those of `sources`, and `start` is the model of `--init`."""
    if reading.input:
        from ritornel.api.pairs import rows_of  # the program search is slow to import

        pairs = list(rows_of(sources, reading))
        return Corpus(Vocabulary([]), np.zeros(0, np.int32), np.zeros(1, np.int64), pairs=pairs), None
    inherited = None if start is None else start.vocabulary
    grows = start is not None and start.grows and alphabet is None and not start.vocabulary.closed
    if inherited is not None:
        if alphabet is not None and set(alphabet) != inherited.ids.keys():
            raise InputError("--init brings its own vocabulary; --alphabet may only name that, to keep it from growing")
        if (closed and not inherited.closed) or (inherited.end and not end and not sources.melodic(reading)):
            raise InputError("--init brings its own vocabulary, which --closed and --no-end cannot change")
        if (settings.min_count > 1 and not grows) or settings.remembered not in (REMEMBERED, inherited.remembered):
            logging.getLogger("ritornel").warning(
                "--init brings its own vocabulary: min_count and remembered do nothing"
            )
    tally = _tally(records, sources, reading, end if inherited is None else inherited.end)
    if start is not None:
        vocabulary = start.vocabulary if alphabet is not None else _grown(start, tally, reading, settings.min_count)
    elif alphabet is not None:
        vocabulary = Vocabulary(alphabet, closed, end, settings.remembered)
    else:
        vocabulary = tally.vocabulary(closed, settings.min_count, settings.remembered)
        of_notes = sources.melodic(reading) if reading.predict == "pitch" else factored and "+" in reading.predict
        if of_notes and not closed:
            vocabulary = _with_all_notes(vocabulary.symbols[1:], reading, end) or vocabulary
    if len(vocabulary) > MOST_SYMBOLS:
        cause = f"{len(vocabulary):,} distinct symbols, and the limit is {MOST_SYMBOLS:,}"
        raise InputError(f"{cause}; --set min_count=2 leaves out the rarest", sources)
    training = tally.corpus(vocabulary)
    if validation is None:
        return training, None
    held_out = _tally(validation.examples(reading), validation, reading, vocabulary.end)
    return training, held_out.corpus(vocabulary)


def _grown(start: Storable, tally: Tally, reading: Reading, min_count: int) -> Vocabulary:
    """The vocabulary of `--init`, with the new data's symbols if that model can take them."""
    old = start.vocabulary
    if old.seen < len(old.ids) and start.kind in _RENUMBER_NOTES:
        seen = dict.fromkeys([*old.symbols[1 : old.seen + 1], *tally.vocabulary(False, min_count).ids])
        return _with_all_notes(list(seen), reading, old.end) or old
    if not start.grows or old.closed:
        return old
    return Vocabulary([*(old.ids | tally.vocabulary(False, min_count).ids)], False, old.end, old.remembered)


def _with_all_notes(seen: list[str], reading: Reading, end: bool) -> Vocabulary | None:
    """Pitches are few and are numbers, so an unseen one has a probability of its own. None unless all are notes."""
    notes = _PITCHES
    if "+" in reading.predict:
        lengths = dict.fromkeys([*(symbol.partition(":")[2] for symbol in seen), OTHER_LENGTH])
        notes = [f"{pitch}:{length}" for pitch in _PITCHES for length in lengths]
    known = set(seen)
    if not known <= set(notes):
        return None
    return Vocabulary(seen + [note for note in notes if note not in known], closed=True, end=end, seen=len(seen))


def _tally(records: Iterable[Record], sources: Sources, reading: Reading, end: bool) -> Tally:
    tally = Tally(records, reading, end)
    if not tally.distinct:
        raise InputError("holds no symbols", sources)
    return tally
