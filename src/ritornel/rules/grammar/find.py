"""The finder of grammars."""

from ritornel.core.brackets import CLOSERS
from ritornel.fitting.job import Job
from ritornel.rules.finding import Finding, conventionally_valid
from ritornel.rules.grammar.law import GrammarLaw
from ritornel.rules.grammar.learning import MOST_IN_LINES, learned_syntax, sampled_texts

_MOST_CHARACTERS = 1_000_000  # of whole files, that are learned from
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
    room = _MOST_CHARACTERS if reading.per_file else MOST_IN_LINES
    syntax = learned_syntax(sampled_texts(corpus, room, label, job.seed))
    return None if syntax is None else Finding(GrammarLaw(syntax, reading.lowercase), label)
