"""The school's speed, and the fast learner's results on several seeds.

python benchmarks/school.py [speed] [plain] [scrambled]
"""

import sys
import time
from collections import Counter

import gymnasium

from ritornel.school import FastLearner, run
from ritornel.school.lessons import LESSONS

TICKS = 500_000
SEEDS = (1, 2, 3, 4, 5)


def speed(bits: bool) -> float:
    """Ticks a second of CPU time, through `gymnasium.make` and its wrappers, for a learner that stays silent."""
    env = gymnasium.make("ritornel/School-v0", bits=bits)
    silence = [0, 0, 1, 0, 0, 0, 0, 0] if bits else [32] * 8
    started = time.process_time()
    env.reset(seed=1)
    for tick in range(TICKS):
        if env.step(silence[tick % 8])[2]:
            env.reset()
    return TICKS / (time.process_time() - started)


def course(scramble: bool) -> None:
    print("scramble\tseed\tpassed\tfamilies\tmedian_mistakes\treward_per_tick\tforgotten\tsecond_mistakes\tseconds")
    failures: Counter[str] = Counter()
    for seed in SEEDS:
        started = time.process_time()
        results = run(FastLearner(), list(LESSONS), seed=seed, scramble=scramble, forgetting=True)
        failures.update(row["name"] for row in results["lessons"] if not row["passed"])
        totals = [results[name] for name in ("passed", "families_passed", "median_mistakes")]
        again = sum(row["second_mistakes"] or 0 for row in results["lessons"])
        reward, forgotten = f"{results['reward_per_tick']:.4f}", ",".join(results["forgotten"]) or "none"
        seconds = round(time.process_time() - started)
        print(scramble, seed, *totals, reward, forgotten, again, seconds, sep="\t", flush=True)
    print("seeds failed:", ", ".join(f"{name} {count}" for name, count in failures.most_common()), flush=True)


def main(parts: list[str]) -> None:
    if set(parts) - {"speed", "plain", "scrambled"}:
        sys.exit(__doc__)
    if "speed" in parts:
        print(f"ticks a second: {speed(bits=False):,.0f} in bytes, {speed(bits=True):,.0f} in bits", flush=True)
    if "plain" in parts:
        course(scramble=False)
    if "scrambled" in parts:
        course(scramble=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["speed", "plain", "scrambled"])
