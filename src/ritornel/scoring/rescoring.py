"""N-best lists under a language model: scores, choices and word error rates."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from ritornel.core.predictor import Predictor
from ritornel.data.nbest import Utterance
from ritornel.data.reading import Reading, Record
from ritornel.data.spelling import without_marks
from ritornel.data.tokenisers import compose
from ritornel.data.vocabulary import UNKNOWN_SYMBOL
from ritornel.errors import InputError
from ritornel.scoring.engine import score_records, warn_of_novelty
from ritornel.scoring.word_errors import Lists, Weights, error_rate, tune

_STRAY_CASE = 0.01  # the share of words, such as the Treebank's N, that may stand out from a text in one letter case


def _words(text: str, caseless: bool) -> list[str]:
    return compose(text.casefold() if caseless else text).split()


def _in_one_case(words: Iterable[str]) -> bool:
    """Whether their letter case says nothing. Marks such as <unk> and [NOISE] have a case of their own."""
    cased = [word for word in words if word.lower() != word.upper() and word[0] not in "<[({"]
    usual = max(sum(map(str.islower, cased)), sum(map(str.isupper, cased)))
    return usual >= (1 - _STRAY_CASE) * len(cased)


def _matching_case(reading: Reading, known: Collection[str], symbols: list[str]) -> Reading:
    """Recognisers often write capitals. Where they or the model have one letter case, the other's is ignored."""
    caseless = reading.updated({"lowercase": True})
    gains = sum(map(known.__contains__, caseless.fold(symbols))) > sum(map(known.__contains__, reading.fold(symbols)))
    return caseless if gains and (_in_one_case(symbols) or _in_one_case(known)) else reading


class Rescoring:
    """The hypotheses of `utterances`, each scored from a fresh state. Equal texts are scored once.

    A model gives the probability of "some unknown word", which is often above that of most known words. A hypothesis
    names one in particular, so it pays for the spelling, or else the `unknown_penalty` in log10.
    """

    def __init__(
        self,
        predictor: Predictor,
        reading: Reading,
        utterances: Sequence[Utterance],
        unknown_penalty: float | None = None,
    ) -> None:
        self.utterances = utterances
        self._pairs = [(utterance, hypothesis) for utterance in utterances for hypothesis in utterance.hypotheses]
        self._texts = [without_marks(hypothesis.text).strip() for _, hypothesis in self._pairs]
        records = {
            text: Record(reading.split(text, utterance.source, entry.line), utterance.source, entry.key, entry.line)
            for text, (utterance, entry) in zip(self._texts, self._pairs, strict=True)
        }
        symbols = [symbol for record in records.values() for symbol in record.symbols]
        reading = _matching_case(reading, predictor.vocabulary.ids, symbols)
        spell = unknown_penalty is None and predictor.vocabulary.takes_any
        figures = dict(zip(records, _score(predictor, reading, list(records.values()), spell), strict=True))
        log_prob, self.unknown = np.array([figures[text] for text in self._texts]).T
        self.lists = Lists(
            starts=np.cumsum([0, *(len(utterance.hypotheses) for utterance in utterances[:-1])]),
            score=np.array([hypothesis.score or 0.0 for _, hypothesis in self._pairs]),
            log_prob=log_prob - (unknown_penalty or 0) * math.log(10) * self.unknown,
            words=np.array([len(text.split()) for text in self._texts]),
        )
        self.errors = None
        if all(utterance.reference is not None for utterance in utterances):
            said = {id(utterance): without_marks(utterance.reference or "") for utterance in utterances}
            caseless = _in_one_case(" ".join(said.values()).split()) or _in_one_case(" ".join(records).split())
            references = {key: _words(text, caseless) for key, text in said.items()}
            self._lengths = np.array([u.reference_length or len(references[id(u)]) for u in utterances])
            self.errors = np.array(
                [
                    Levenshtein.distance(references[id(u)], _words(text, caseless))
                    if entry.errors is None
                    else entry.errors
                    for text, (u, entry) in zip(self._texts, self._pairs, strict=True)
                ]
            )

    def tuned(self) -> Weights:
        if self.errors is None:
            raise InputError("tuning needs references: --tune-references FILE", self.utterances[0].source)
        return tune(self.lists, self.errors)

    def table(self, weights: Weights, every: bool = False) -> pd.DataFrame:
        """A row for the best hypothesis of each utterance, or for every one."""
        lists = self.lists
        totals = lists.totals(weights)
        best = np.zeros(len(totals), int)
        best[lists.best(totals)] = 1
        columns = {
            "id": [utterance.name for utterance, _ in self._pairs],
            "hypothesis": self._texts,
            "row": [hypothesis.line for _, hypothesis in self._pairs],
            "score": lists.score,
            "log_probability": lists.log_prob,
            "unknown": self.unknown.astype(int),
            "total": totals,
        }
        table = pd.DataFrame(columns | ({} if self.errors is None else {"errors": self.errors}))
        return table.assign(best=best) if every else table[best == 1].reset_index(drop=True)

    def totals(self, weights: Weights) -> dict[str, Any]:
        """The weights and, given references, word error rates in percent with their 95% intervals."""
        lists, errors = self.lists, self.errors
        facts = {"utterances": len(lists.starts), "hypotheses": len(lists.score), **weights._asdict()}
        if errors is None:
            return facts
        before, after, oracle = (errors[lists.best(values)] for values in (lists.score, lists.totals(weights), -errors))
        facts["reference_words"] = int(self._lengths.sum())
        for name, counts in {"before": before, "after": after, "oracle": oracle, "change": after - before}.items():
            rate, low, high = error_rate(counts, self._lengths)
            facts |= {f"wer_{name}": rate, f"wer_{name}_low": low, f"wer_{name}_high": high}
        return facts


def _score(predictor: Predictor, reading: Reading, records: list[Record], spell: bool) -> Iterator[tuple[float, int]]:
    """The natural log probability of each record, and how many of its symbols are unknown."""
    reading, known = reading.updated({"continuous": False}), predictor.vocabulary.ids
    for index, scored in enumerate(score_records(predictor, records, reading, spell=spell)):
        if index == 0:
            warn_of_novelty(scored.records, predictor, reading)
        owner = np.repeat(np.arange(len(scored.records)), scored.lengths)
        bits = np.bincount(owner, scored.values["surprisal"], len(scored.records))
        for record, total in zip(scored.records, bits.tolist(), strict=True):
            symbols = reading.fold(record.symbols)
            yield -total * math.log(2), sum(name not in known or name.lower() == UNKNOWN_SYMBOL for name in symbols)
