"""`ritornel.Classifier`. Nothing else imports scikit-learn."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ritornel.api.arguments import Setting, Symbols
from ritornel.api.parts import reading_of, uninterrupted
from ritornel.api.preparation import choose_reading, settled_options
from ritornel.api.train import train
from ritornel.data.reading import Label, Reading, Record
from ritornel.data.tables import as_symbols, as_text, cell_text, plain
from ritornel.errors import InputError


class Classifier(ClassifierMixin, BaseEstimator):
    """A classifier of sequences, as a scikit-learn estimator. It needs the extra `sklearn`.

    Args:
        **options: Whatever `train` takes beside the data and `label`, such as `relations="rbp2"`, `tokens="chars"`,
            `hidden=32` or `seed=1`. Each is a parameter for `set_params` and `GridSearchCV`, given here or not.

    Attributes:
        classes_: The labels, sorted, with the type that they came in.
        model_: The fitted `Model`, to save or to trace.
    """

    def __init__(self, **options: Setting) -> None:
        self._named_like_methods: dict[str, Setting] = {}  # such as `predict`, which cannot be attributes
        self.set_params(**options)

    def get_params(self, deep: bool = True) -> dict[str, Setting]:  # noqa: ARG002
        """The options that were given. `deep` makes no difference, since there are no inner estimators."""
        # As everywhere in scikit-learn, a parameter is a public attribute, and what `fit` learns ends in "_".
        public = {name: value for name, value in vars(self).items() if name == name.strip("_")}
        return public | self._named_like_methods

    def set_params(self, **options: Setting) -> Self:
        """Add or change `options`, which `fit` checks. Each becomes an attribute."""
        for name, value in options.items():
            if hasattr(type(self), name):
                self._named_like_methods = self._named_like_methods | {name: value}
            else:
                setattr(self, name, value)
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A classifier that an earlier release pickled has its options in one dictionary."""
        super().__setstate__({"_named_like_methods": {}} | state)
        self.set_params(**self.__dict__.pop("_options", {}))

    def fit(self, X: Iterable[Symbols], y: Iterable[object]) -> Self:
        """Train anew.

        Args:
            X: The sequences: a list, Series or single column of strings to tokenise or of lists of symbols, or an array
                or DataFrame with a symbol in each cell. A string is never a path.
            y: A label for each.
        """
        labels, sequences = column_or_1d(y, warn=True), _rows(X)
        check_classification_targets(labels)
        if len(sequences) != len(labels):
            raise InputError(f"there are {len(sequences):,} sequences and {len(labels):,} labels")
        for name in self.get_params().keys() & {"label", "valid", "seeds"}:
            raise InputError(f"a Classifier takes no {name}; use ritornel.train")
        options, reading = settled_options(self.get_params())
        unlabelled, _ = choose_reading(_records(sequences, reading), options, reading)
        named = (Label.of(cell_text(label), plain(label)) for label in labels)
        records = [replace(record, label=label) for record, label in zip(unlabelled, named, strict=True)]
        self.model_ = uninterrupted(train(records, label="y", **options))
        self.classes_ = np.unique(labels)
        return self

    def predict_proba(self, X: Iterable[Symbols]) -> np.ndarray:
        """The probabilities [sequences, classes] for `X`, in the order of `classes_`."""
        check_is_fitted(self)
        table = self.model_.classify(_records(_rows(X), reading_of(self.model_)), distribution=True)
        found = table[[f"p({cell_text(label)})" for label in self.classes_]].to_numpy(float)
        return found / found.sum(1, keepdims=True)  # scikit-learn wants them to sum to 1 in double precision

    def predict(self, X: Iterable[Symbols]) -> np.ndarray:
        """The likeliest label of each sequence of `X`."""
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def _rows(sequences: Iterable[Symbols]) -> list[Symbols]:
    if isinstance(sequences, str):
        raise InputError("X must hold many sequences; put a single one in a list")
    if getattr(sequences, "ndim", 1) != 2:
        return list(sequences)
    if (cells := np.asarray(sequences, object)).ndim != 2:
        raise InputError("X must hold sequences, and not a sparse matrix of counts; leave out the vectoriser")
    return list(cells[:, 0]) if cells.shape[1] == 1 else list(cells)


def _records(sequences: list[Symbols], reading: Reading) -> list[Record]:
    records = []
    for row, given in enumerate(sequences, 1):
        sequence = _without_gaps(given)
        records.append(Record(as_symbols(sequence, reading, "X", row), "X", row, row, text=as_text(sequence)))
    return records


def _without_gaps(sequence: Any) -> Any:
    """A missing text is an empty one, and a missing value in a row of symbols is padding."""
    if pd.api.types.is_scalar(sequence):
        return "" if pd.isna(sequence) else sequence
    if isinstance(sequence, list | tuple | np.ndarray | pd.Series):
        return [symbol for symbol in sequence if pd.isna(symbol) is not True]
    return sequence
