"""The finder of grammars."""

import numpy as np

from ritornel.core.brackets import CLOSERS
from ritornel.core.corpus import Corpus
from ritornel.core.law import spelled
from ritornel.data.vocabulary import END
from ritornel.fitting.job import Job
from ritornel.rules.finding import Finding, conventionally_valid
from ritornel.rules.grammar.law import GrammarLaw
from ritornel.rules.grammar.learning import learned_syntax
from ritornel.rules.grammar.recogniser import UNKNOWN

_MOST_CHARACTERS = 1_000_000  # of whole files, that are learned from
_MOST_IN_LINES = 60_000  # characters of lines, likewise
_MOST_EXAMPLES = 1_000
_BRACKETS = {*CLOSERS, *CLOSERS.values()}


def find(job: Job, start: Finding | None) -> Finding | None:  # noqa: ARG001
    """With labels, it learns from the sequences whose label says that they are valid."""
    corpus = job.training
    reading = job.reading
    if reading.tokens != "chars" or reading.symbol or reading.continuous or not corpus.vocabulary.end:
        return None
    if _BRACKETS.issuperset(corpus.vocabulary.ids):  # brackets alone are a machine's business
        return None
    label = conventionally_valid(job.labels(), reading.label) if corpus.labels else None
    if corpus.labels and label is None:
        return None
    room = _MOST_CHARACTERS if reading.per_file else _MOST_IN_LINES
    syntax = learned_syntax(_texts(corpus, label, room, np.random.default_rng(job.seed)))
    return None if syntax is None else Finding(GrammarLaw(syntax, reading.lowercase), label)


def _texts(corpus: Corpus, label: str | None, room: int, rng: np.random.Generator) -> list[str]:
    """The whole sequences that have the label, each once; or as many of them as fit in `room` characters."""
    texts: dict[str, None] = {}
    indices = np.arange(len(corpus)) if label is None else np.flatnonzero(np.array(corpus.labels, object) == label)
    for index in rng.permutation(indices)[:_MOST_EXAMPLES].tolist():
        ids = corpus[index]
        if 0 < len(ids) <= room and ids[-1] == END:
            symbols = spelled(ids[:-1], corpus.vocabulary)
            texts["".join(symbol if isinstance(symbol, str) else UNKNOWN for symbol in symbols)] = None
            room -= len(ids)
    return list(texts)
