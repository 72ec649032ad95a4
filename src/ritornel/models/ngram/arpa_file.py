"""ARPA files as models, in and out.

The format does not say how text is cut into words, what a word with white space in it was, or whether `<unk>` is a
word. So a file that we write says that on its first line, as a comment, which other toolkits pass over.
"""

import logging
import math
from typing import Any

import numpy as np
from pydantic import Field

from ritornel.data.decoding import COMPRESSORS, Source, open_binary
from ritornel.data.reading import Reading
from ritornel.data.vocabulary import END, UNKNOWN_SYMBOL, Vocabulary
from ritornel.errors import InputError
from ritornel.files import replacing
from ritornel.models.ngram import arpa
from ritornel.models.ngram.importer import REMARK
from ritornel.models.ngram.predictor import NgramPredictor
from ritornel.models.ngram.table import NEVER
from ritornel.options import Options

_LONGEST_REMARK = 10**8  # bytes, as for the vocabulary in a model file


class _Remark(Options):
    reading: dict[str, Any] = Field(default_factory=dict)
    symbols: dict[str, str] = Field(default_factory=dict)  # those with white space, by their spellings in the file
    novel: bool = False  # `<unk>` stands for the novel symbols, and is no word of the model
    beside_unk: float | None = Field(None, ge=NEVER, le=0)  # the novel symbols' log probability, where it is a word


def _remark(path: Source) -> _Remark:
    with open_binary(path) as stream:
        line = stream.readline(_LONGEST_REMARK)
    if not line.startswith(REMARK):
        return _Remark()
    try:
        remark = _Remark.model_validate_json(line.removeprefix(REMARK))
        Reading.parse(remark.reading)
    except ValueError:
        raise InputError("the comment that says how text is read is damaged; delete the line", path, 1) from None
    return remark


def reading(path: Source) -> Reading:
    """How the model reads text: split at white space, unless the file says otherwise."""
    return Reading.parse({"tokens": "whitespace"} | _remark(path).reading)


def read(path: Source) -> NgramPredictor:
    """`<unk>` scores the novel symbols. It is a known symbol too if the file has it in n-grams, as a word."""
    words, table, unknown = arpa.read_arpa(path)
    remark = _remark(path)
    words = [remark.symbols.get(word, word) for word in words]
    if remark.beside_unk is not None:
        table.log_prob[len(words)] = remark.beside_unk
        return NgramPredictor(Vocabulary(words[1:]), table)
    rows = list(range(len(words) + 1))
    if unknown is None:
        log10 = table.log_prob[len(words)] / math.log(10)
        logging.getLogger("ritornel").info("%s has no <unk>; a word outside it gets the unigram 10^%.3g.", path, log10)
    else:
        rows[-1] = row = words.index(unknown)
        is_context = row < len(table.backoff) and table.first_child[row + 1] > table.first_child[row]
        if remark.novel or (not is_context and row not in table.symbol[table.rows :]):
            del words[row], rows[row]
    ends = bool((table.log_prob[table.symbol == END] > 0.9 * NEVER).any())
    if not ends:
        logging.getLogger("ritornel").warning("%s predicts no </s>, so the ends of sentences are not scored.", path)
    return NgramPredictor(Vocabulary(words[1:], end=ends), table, np.array(rows), foreign=True)


def write(model: NgramPredictor, path: Source, how: Reading | None = None) -> None:
    """Write the model as ARPA text, compressed if `path` ends in `.gz`, `.xz` or `.bz2`."""
    if not model.vocabulary.end:
        raise InputError("ARPA needs an end symbol, and this model predicts none")
    names: list[str | None] = [None] * model.table.rows
    for row, word in zip(model.rows, model.vocabulary.symbols, strict=False):
        names[row] = word
    if UNKNOWN_SYMBOL not in names and names[model.rows[-1]] is None:
        names[model.rows[-1]] = UNKNOWN_SYMBOL
    with replacing(path) as draft, COMPRESSORS.get(draft.suffix.lower(), open)(draft, "wb") as stream:
        stream.write(_first_line(model, how or Reading(tokens="whitespace")))
        stream.writelines(block.encode() for block in arpa.format_arpa(names, model.table))


def _first_line(model: NgramPredictor, how: Reading) -> bytes:
    """Nothing, where the file reads back as the same model without it."""
    plain = Reading(tokens="whitespace").model_dump()
    vocabulary, table = model.vocabulary, model.table
    novel_row = model.rows[-1]
    has_novel_ngrams = bool((table.symbol[table.rows :] == novel_row).any())
    unk_is_taken = UNKNOWN_SYMBOL in vocabulary.ids and novel_row not in model.rows[:-1] and not vocabulary.closed
    if unk_is_taken and has_novel_ngrams:
        raise InputError("ARPA has one <unk>, and this model has both that word and novel ones; train with --closed")
    stored = how.model_dump(exclude={"bare_words"})  # other toolkits cut a text at its spaces alone
    remark = _Remark(
        reading={name: value for name, value in stored.items() if value != plain[name]},
        symbols={arpa.written(word): word for word in vocabulary.ids if arpa.written(word) != word},
        novel=has_novel_ngrams and UNKNOWN_SYMBOL not in vocabulary.ids,
        beside_unk=max(NEVER, float(table.log_prob[novel_row])) if unk_is_taken else None,
    )
    return b"" if remark == _Remark() else REMARK + remark.model_dump_json(exclude_defaults=True).encode() + b"\n"
