"""ARPA files as models, in and out."""

import logging
import math

import numpy as np

from ritornel.data.decoding import COMPRESSORS, Source, open_binary, plain_suffix
from ritornel.data.vocabulary import END, UNKNOWN_SYMBOL, Vocabulary
from ritornel.errors import InputError
from ritornel.files import replacing
from ritornel.models.ngram import arpa
from ritornel.models.ngram.predictor import NgramPredictor
from ritornel.models.ngram.table import NEVER


def recognises(path: Source) -> bool:
    """Whether a file, compressed or not, is named as ARPA or has its `\\data\\` mark near the top."""
    with open_binary(path) as stream:
        top = stream.read(1 << 16)
    if top[8:9] == b"{":  # the header of a model file, whose vocabulary may hold any word
        return False
    return plain_suffix(path) == ".arpa" or b"\\data\\" in top.replace(b"\0", b"")


def read(path: Source) -> NgramPredictor:
    """`<unk>` scores the novel symbols. It is a known symbol too if the file has it in n-grams, as a word."""
    words, table, unknown = arpa.read_arpa(path)
    rows = list(range(len(words) + 1))
    if unknown is None:
        log10 = table.log_prob[len(words)] / math.log(10)
        logging.getLogger("ritornel").info("%s has no <unk>; a word outside it gets the unigram 10^%.3g.", path, log10)
    else:
        rows[-1] = row = words.index(unknown)
        is_context = row < len(table.backoff) and table.first_child[row + 1] > table.first_child[row]
        if not is_context and row not in table.symbol[table.rows :]:
            del words[row], rows[row]
    ends = bool((table.log_prob[table.symbol == END] > 0.9 * NEVER).any())
    if not ends:
        logging.getLogger("ritornel").warning("%s predicts no </s>, so the ends of sentences are not scored.", path)
    return NgramPredictor(Vocabulary(words[1:], end=ends), table, np.array(rows), foreign=True)


def write(model: NgramPredictor, path: Source) -> None:
    """Write the model as ARPA text, compressed if `path` ends in `.gz`, `.xz` or `.bz2`."""
    if not model.vocabulary.end:
        raise InputError("ARPA needs an end symbol, and this model predicts none")
    names: list[str | None] = [None] * model.table.rows
    for row, word in zip(model.rows, model.vocabulary.symbols, strict=False):
        names[row] = word
    if UNKNOWN_SYMBOL not in names and names[model.rows[-1]] is None:
        names[model.rows[-1]] = UNKNOWN_SYMBOL
    elif model.table.log_prob[model.rows[-1]] > -20 and names[model.rows[-1]] is None:
        logging.getLogger("ritornel").warning(
            "<unk> is a word of this model, so the ARPA file has no place for the probability of novel words "
            "and sums to less than 1; train with --closed to avoid that."
        )
    with replacing(path) as draft, COMPRESSORS.get(draft.suffix.lower(), open)(draft, "wb") as stream:
        stream.writelines(block.encode() for block in arpa.format_arpa(names, model.table))
