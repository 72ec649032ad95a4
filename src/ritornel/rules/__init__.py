"""Rules, which say what never happens: the chooser, a folder for each kind of law, and programs."""

from ritornel.core.family import Family

FAMILY = Family(
    __name__,
    {
        "ruled": f"{__name__}.predictor:RuledPredictor",
        "rule-classifier": f"{__name__}.classifier:RuleClassifier",
        "machine": f"{__name__}.machine.predictor:MachineCounts",
        "grammar": f"{__name__}.grammar.counts:GrammarCounts",
        "pattern": f"{__name__}.pattern.counts:PatternCounts",
    },
    models=("machine",),
    labels=True,
    entrants=[{"model": "machine"}],
)
