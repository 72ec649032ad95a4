"""The choice of model, and the recipe that trains it.

A recipe is a module with a `Settings` class and a function `fit(job)` that returns what it trained.
"""

import importlib
from dataclasses import dataclass
from types import ModuleType

from ritornel.errors import InputError, unknown_name

CORE_NAMES = ("ffnn", "elman", "scrn", "gru", "lstm", "stack-rnn")
COUNTING_MODELS = ("ngram", "ppm")
MODELS = ("auto", *CORE_NAMES, *COUNTING_MODELS)
RELATIONS = ("none", "rbp1n", "rbp1p", "rbp2", "rbp3", "erbp-l1", "erbp-l2", "repeat")
MEMORIES = ("none", "stack", "list", "queue", "tape", "grid", "symbol-stack", "symbol-queue")

RECIPES = {
    "neural": "ritornel.training.neural",
    "ngram": "ritornel.training.ngram",
    "ppm": "ritornel.training.ppm",
    "rbp": "ritornel.training.rbp",
    "classifier": "ritornel.training.classifier",
    "memory": "ritornel.training.memory",
    "melody": "ritornel.training.melody",
}


@dataclass(frozen=True)
class Structure:
    model: str = "auto"
    relations: str | None = None  # None leaves the choice to the recipe
    memory: str = "none"
    labelled: bool = False
    melodic: bool = False

    def __post_init__(self) -> None:
        for flag, name, choices in (
            ("--model", self.model, MODELS),
            ("--relations", self.relations or "none", RELATIONS),
            ("--memory", self.memory, MEMORIES),
        ):
            if name not in choices:
                raise unknown_name(flag, name, choices)
        extras = self.relations not in (None, "none") or self.memory != "none" or self.labelled
        if self.model in COUNTING_MODELS and extras:
            raise InputError(f"--model {self.model} counts symbols, and takes no --relations, --memory or --label")

    @property
    def recipe_name(self) -> str:
        if self.model in COUNTING_MODELS:
            return self.model
        if self.labelled:
            return "classifier"
        if self.memory != "none":
            return "memory"
        if self.relations not in (None, "none", "repeat"):
            return "rbp"
        return "melody" if self.melodic and self.model == "auto" else "neural"

    @property
    def recipe(self) -> ModuleType:
        return importlib.import_module(RECIPES[self.recipe_name])
