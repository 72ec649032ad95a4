"""What a memory network's training step needs besides the time loop: the embedding and the loss, batch innermost."""

import numpy as np

from ritornel.jit.arithmetic import Array, exp, f32
from ritornel.jit.compile import kernel


@kernel
def embed(embedding: Array, rows: Array, hidden: Array) -> None:
    """Add `embedding[rows[t, b]]` to `hidden[t + 1, :, b]`."""
    for t in range(rows.shape[0]):
        for b in range(rows.shape[1]):
            row = rows[t, b]
            for unit in range(embedding.shape[1]):
                hidden[t + 1, unit, b] += embedding[row, unit]


@kernel
def embed_backward(d_embedding: Array, rows: Array, d_hidden: Array) -> None:
    for t in range(rows.shape[0]):
        for b in range(rows.shape[1]):
            row = rows[t, b]
            for unit in range(d_embedding.shape[1]):
                d_embedding[row, unit] += d_hidden[t + 1, unit, b]


@kernel
def cross_entropy(
    logits: Array,  # (time, outcomes + gates, batch); overwritten by the gradient of the summed loss times `scale`
    targets: Array,  # (time, batch) outcomes; negative where nothing is asked
    shares: Array,  # (time, batch): the target's share of its outcome, below 1 for a novel symbol
    fronts: Array,  # (time, channels, gates * batch): each symbol memory's first cell; overwritten by its gradient
    channels: Array,  # (time, batch): the target's channel in those cells
    scale: float,
    losses: Array,  # (time, batch), written, in nats
) -> None:
    """-log P(target), for the P that `memories.network.MemoryNetwork` defines."""
    steps, rows, batch = logits.shape
    gates = fronts.shape[2] // batch
    outcomes, last = rows - gates, fronts.shape[1] - 1
    peak, total = np.empty(batch, np.float32), np.empty(batch, np.float32)
    gate, d_gate = np.empty(gates), np.empty(gates)
    for t in range(steps):
        for b in range(batch):
            peak[b], total[b] = -np.inf, 0
        for v in range(outcomes):
            for b in range(batch):
                peak[b] = logits[t, v, b] if logits[t, v, b] > peak[b] else peak[b]
        for v in range(outcomes):
            for b in range(batch):
                logits[t, v, b] = exp(max(logits[t, v, b] - peak[b], f32(-40)))
                total[b] += logits[t, v, b]
        for b in range(batch):
            target = targets[t, b]
            asked = scale if target >= 0 else 0.0
            base = shares[t, b] * logits[t, max(target, 0), b] / total[b]
            gate_total, copied, rest = 1.0, 0.0, 1.0
            for j in range(gates):
                gate[j] = exp(min(logits[t, outcomes + j, b], f32(14)))
                gate_total += gate[j]
            for j in range(gates):
                gate[j] /= gate_total
                copied += gate[j] * fronts[t, channels[t, b], j * batch + b]
                rest -= gate[j] * min(fronts[t, last, j * batch + b], f32(1))
            probability = max(copied, 0.0) + rest * base
            losses[t, b] = -np.log(probability) if target >= 0 else 0.0
            pull, mean = asked / probability, 0.0
            for j in range(gates):
                n = j * batch + b
                d_gate[j] = pull * (fronts[t, last, n] * base - fronts[t, channels[t, b], n])
                mean += gate[j] * d_gate[j]
                for c in range(last):
                    fronts[t, c, n] = 0
                # An empty memory can make this huge; bounding it leaves Adam's moments usable.
                fronts[t, channels[t, b], n] = -min(pull * gate[j], 1e4)
                fronts[t, last, n] = pull * gate[j] * base
            for j in range(gates):
                logits[t, outcomes + j, b] = gate[j] * (d_gate[j] - mean)
            logits[t, max(target, 0), b] -= total[b]
            peak[b] = pull * rest * base / total[b]
        for v in range(outcomes):
            for b in range(batch):
                logits[t, v, b] *= peak[b]
