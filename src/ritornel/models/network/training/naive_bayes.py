"""Counted evidence for a classifier: from little text, counts learn rare words better than gradients do."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from ritornel.core.corpus import Corpus
from ritornel.data.vocabulary import END

_PSEUDOCOUNT = 0.5


def naive_bayes(training: Corpus, labels: Sequence[str]) -> np.ndarray:
    """[V + 1, labels]: what each symbol adds to each label's logit.

    Novel symbols add nothing, so a sequence made of them keeps the network's label.
    """
    one_hot = sparse.eye_array(len(labels), format="csr")[training.label_numbers(labels)]
    counts = (symbol_counts(training).T @ one_hot).toarray()
    seen = counts.any(1)
    seen[[END, -1]] = False
    evidence = np.zeros_like(counts)
    if seen.any():
        evidence[seen] = special.log_softmax(np.log(counts[seen] + _PSEUDOCOUNT), axis=0)
    return evidence - evidence.mean(1, keepdims=True)


def symbol_counts(corpus: Corpus) -> sparse.csr_array:
    """[sequences, V + 1]"""
    known = len(corpus.vocabulary)
    entries = np.ones(len(corpus.ids)), np.minimum(corpus.ids, known), corpus.offsets.copy()
    return sparse.csr_array(entries, (len(corpus), known + 1))
