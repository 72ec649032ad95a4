"""The melodic repeat head: each earlier note votes for itself, by how well what led to it matches the present."""

import numpy as np

from ritornel.jit.arithmetic import Array, exp, f32
from ritornel.jit.compile import kernel

RUNS = (0, 1, 2, 3, 5)
# A short and a long memory of matches: how much of it a note keeps, and how sharply it decides a vote.
MEMORIES, SHARPNESS = (0.6, 0.88), (5.0, 10.0)
FADING = 0.85
# The chances that a restatement moves on a note, adds one, drops one, or starts anew; and the worth of a wrong note.
ADVANCE, INSERT, SKIP, JUMP, MISMATCH = 0.86, 0.05, 0.05, 0.04, 0.12
FROM_THE_START = 0.2  # of the jumps
ECHOES = 14
_ALIGNED, _RECENT, _FOLLOWED, _LONGEST, _TALLIES = range(7, 12)


@kernel
def echoes(context: Array, voted: Array, candidates: Array, alphabet: int, reach: int, out: Array) -> None:
    """The votes for `candidates` (places, choices) at the last places, up to the one after `context`.

    Two notes match if their `context` symbols are equal, and note j votes for `voted[j]`, up to `reach` notes later.
    `out` (places, choices, ECHOES) is zeros on entry, and stays so for a candidate that has no vote. Its columns:

    0-2    the number of voters whose last 0, 1 and 2 predecessors match ours (logarithmic)
    3      the longest such run (logarithmic)
    4-7    the share among the voters with a run of 1, 2, 3 and 5
    8-9    the share when a vote grows with the rate of recent matches, by each of MEMORIES (logarithmic)
    10-11  the forward probability of an alignment that may add and drop notes (logarithmic, and plain)
    12-13  votes that fade with the lag: of all voters, and of those with a run
    """
    run = np.zeros(reach + 2, np.int64)  # these four are by lag
    rate = np.zeros((len(MEMORIES), reach + 2))
    aligned, heard = np.zeros(reach + 2), np.zeros(reach + 2)
    votes, totals = np.zeros((alphabet, _TALLIES)), np.zeros(_TALLIES)
    for place in range(len(context) + 1):
        row = place - (len(context) + 1 - len(out))
        lags, total = min(place, reach), 1e-30
        for lag in range(1, lags + 1):
            same = lag < place and context[place - 1] == context[place - 1 - lag]
            run[lag] = run[lag] + 1 if same else 0
            for index in range(len(MEMORIES)):
                rate[index, lag] = MEMORIES[index] * rate[index, lag] + (1 - MEMORIES[index]) * same + 1e-20
            heard[lag] = aligned[lag] * (1.0 if same else MISMATCH)
            total += heard[lag]
        for lag in range(1, lags + 1):
            moved = ADVANCE * heard[lag] + INSERT * heard[lag - 1] + SKIP * heard[lag + 1]
            aligned[lag] = moved / total + JUMP * ((1 - FROM_THE_START) / lags + FROM_THE_START * (lag == place))
        if row < 0:
            continue
        votes[:] = 0
        totals[:] = 0
        fading = 1.0
        for lag in range(1, lags + 1):
            symbol = voted[place - lag]
            for index in range(len(RUNS)):
                votes[symbol, index] += run[lag] >= RUNS[index]
                totals[index] += run[lag] >= RUNS[index]
            for index in range(len(MEMORIES)):
                weight = exp(f32(SHARPNESS[index] * rate[index, lag]))
                votes[symbol, len(RUNS) + index] += weight
                totals[len(RUNS) + index] += weight
            votes[symbol, _ALIGNED] += aligned[lag]
            totals[_ALIGNED] += aligned[lag]
            votes[symbol, _RECENT] += fading
            fading *= FADING
            if run[lag]:
                votes[symbol, _FOLLOWED] += 1 / np.sqrt(lag)
                votes[symbol, _LONGEST] = max(votes[symbol, _LONGEST], min(run[lag], 64))
        for choice in range(candidates.shape[1]):
            symbol = candidates[row, choice]
            if not votes[symbol, 0]:
                continue
            for index in range(3):
                out[row, choice, index] = 0.5 * np.log(f32(1 + votes[symbol, index]))
                share = votes[symbol, len(RUNS) + index] / totals[len(RUNS) + index]
                out[row, choice, 8 + index] = 0.3 * np.log(f32(1 + 100 * share))
            out[row, choice, 3] = 0.5 * np.log(f32(1 + votes[symbol, _LONGEST]))
            for index in range(1, len(RUNS)):
                out[row, choice, 3 + index] = votes[symbol, index] / (totals[index] + 0.5)
            out[row, choice, 11] = votes[symbol, _ALIGNED]
            out[row, choice, 12] = 0.5 * votes[symbol, _RECENT]
            out[row, choice, 13] = votes[symbol, _FOLLOWED]
