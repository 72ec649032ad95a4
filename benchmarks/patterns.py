"""Identity rules beyond the RBP paper, with the default network: the accuracy on new symbols of each of ten seeds.

    python benchmarks/patterns.py

Each line is what `ritornel task learn TASK --relations repeat --seeds 1-10 --set KEY=VALUE` gives.
"""

from ritornel.api.patterns import learn_patterns
from ritornel.tasks.patterns import typed_pattern_task

CASES = [
    ("ABA/ABB", {"examples": 8}),
    ("ABA/ABB", {"examples": 200, "vocabulary": 40, "flipped": 0.1}),
    ("ABCDEFGH/other", {"vocabulary": 10_000}),
    ("ABCADBEC", {"vocabulary": 10_000}),
]

if __name__ == "__main__":
    print("task\tsettings\ttraining_sequences\ttest_sequences\taccuracies")
    for name, settings in CASES:
        rows = learn_patterns(typed_pattern_task(name), list(range(1, 11)), settings | {"relations": "repeat"})
        accuracies = " ".join(f"{accuracy:.4g}" for accuracy in rows.accuracy)
        print(name, settings, rows.training_sequences[0], rows.test_sequences[0], accuracies, sep="\t", flush=True)
