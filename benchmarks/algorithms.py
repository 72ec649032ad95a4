"""How often a run of `task learn` is right on every test sequence, up to n = 1,000, and how long it takes.

python benchmarks/algorithms.py [TASK[:MEMORY]...]
"""

import sys

from ritornel.api.tasks import learn_task
from ritornel.tasks.counting import COUNTING_TASKS
from ritornel.tasks.table import find_task

NAMES = [*(task.name for task in COUNTING_TASKS), "memorisation", "dyck-2", "reversal", "copying", "nested-tags"]
NAMES += ["memorisation:list", "memorisation:tape", "anbn:grid"]
SEEDS = list(range(1, 11))

if __name__ == "__main__":
    print("task\tperfect runs\tmean seconds\tmost seconds\tfailed seeds")
    for name in sys.argv[1:] or NAMES:
        task, _, memory = name.partition(":")
        runs = learn_task(find_task(task), SEEDS, None, {"memory": memory} if memory else {})
        failed = [run.seed for run in runs if (run.table["sequence_accuracy"] < 1).any()]
        seconds = [run.seconds for run in runs]
        times = f"{sum(seconds) / len(runs):.1f}", f"{max(seconds):.1f}"
        print(name, len(runs) - len(failed), *times, failed, sep="\t", flush=True)
