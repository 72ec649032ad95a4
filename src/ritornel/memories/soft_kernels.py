"""The time loop of a controller over soft memories, forward and backward. Reference: `nn.memory`.

A lane is one memory of one sequence, numbered `memory * batch + sequence`; lanes are innermost so that loops vectorise.
`cells` is (rows, channels, lanes) and holds every step's state, step t in rows `starts[t]` to `starts[t + 1]`.
Under action a, row i takes the old row `sources[a, i]`. An empty cell is 0, so a missing source adds nothing.
"""

import numpy as np

from ritornel.jit.arithmetic import Array, exp, f32, sigmoid, tanh
from ritornel.jit.compile import kernel

WRITTEN = -1
"""In `sources`: the row takes the value being written."""


@kernel
def _write(cells: Array, starts: Array, sources: Array, queue: bool, actions: Array, value: Array) -> None:
    old, new, end = starts
    _, channels, lanes = cells.shape
    cells[new:end] = 0
    for i in range(end - new):
        for c in range(channels):
            for a in range(len(sources)):
                source = sources[a, i]
                if source == WRITTEN:
                    for n in range(lanes):
                        cells[new + i, c, n] += actions[a, n] * value[c, n]
                elif old + source < new:
                    for n in range(lanes):
                        cells[new + i, c, n] += actions[a, n] * cells[old + source, c, n]
    if queue:  # the last channel is occupancy; the value lands where occupancy falls
        weight = np.empty(lanes, np.float32)
        for i in range(min(end - new, new - old + 1)):
            _first_free(cells, old, new, i, weight)
            for c in range(channels):
                for n in range(lanes):
                    cells[new + i, c, n] += actions[0, n] * weight[n] * value[c, n]


@kernel
def _first_free(cells: Array, old: int, new: int, i: int, weight: Array) -> None:
    last = cells.shape[1] - 1
    for n in range(len(weight)):
        weight[n] = cells[old + i - 1, last, n] if i else f32(1)
    if old + i < new:
        for n in range(len(weight)):
            weight[n] -= cells[old + i, last, n]


@kernel
def _fill_value(value: Array, controls: Array, first: int, symbols: Array) -> None:
    """The written cell: 1 + the controller's values, or the input symbol one-hot; any last channel is occupancy."""
    channels, lanes = value.shape
    for c in range(channels):
        for n in range(lanes):
            value[c, n] = f32(1) + controls[first + c, n] if first + c < len(controls) else f32(c == channels - 1)
    batch = len(symbols)
    if batch:
        for n in range(lanes):
            value[symbols[n % batch], n] = 1


@kernel
def _transition(matrices: Array, rows: Array, states: Array, product: Array) -> None:
    """`product[:, b] = matrices[rows[b]] @ states[:, b]`, or with the only matrix if there are no `rows`."""
    if not len(rows):
        np.dot(matrices[0], states, product)
        return
    vectors, result = np.ascontiguousarray(states.T), np.empty(len(states), np.float32)
    for b in range(len(rows)):
        np.dot(matrices[rows[b]], vectors[b], result)
        for unit in range(len(result)):
            product[unit, b] = result[unit]


@kernel
def forward(
    read_weight: Array,  # (units, reads * memories)
    recurrent_weight: Array,  # (transitions, units, units)
    control_weight: Array,  # ((actions + width) * memories, units)
    sources: Array,
    starts: Array,
    queue: bool,
    symbols: Array,  # (time, batch) channels of the inputs in a symbol memory, otherwise (time, 0)
    rows: Array,  # (time, batch) the transition that each input selects, or (time, 0) if there is only one
    sharpness: float,
    hidden: Array,  # (time + 1, units, batch): the initial state, then the input drive; overwritten by the states
    reads: Array,  # (time, reads, lanes): noise, to which the reads are added
    controls: Array,  # (time, actions + width, lanes): noise on the logits; overwritten by actions and values
    cells: Array,  # the initial state is read, and the rest written
) -> None:
    steps, read_count, lanes = reads.shape
    _, units, batch = hidden.shape
    action_count, channels = len(sources), cells.shape[1]
    width = controls.shape[1] - action_count
    flat_hidden = hidden.reshape(steps + 1, units * batch)
    read_matrices = reads.reshape(steps, read_weight.shape[1], batch)
    product = np.empty((units, batch), np.float32)
    flat_product = product.reshape(units * batch)
    logits = np.empty((len(control_weight), batch), np.float32)
    lane_logits = logits.reshape(action_count + width, lanes)
    value = np.empty((channels, lanes), np.float32)
    summary = np.empty(lanes, np.float32)
    scale = f32(sharpness)
    for t in range(steps):
        old = starts[t]
        if width:
            for r in range(read_count):
                row, c = old + r // width, r % width
                for n in range(lanes):
                    reads[t, r, n] += cells[row, c, n] - f32(1)
        else:
            for r in range(0, read_count, 2):
                for n in range(lanes):
                    reads[t, r, n] += f32(2) * cells[old + r // 2, symbols[t, n % batch], n] - f32(1)
                    reads[t, r + 1, n] += f32(2) * cells[old + r // 2, channels - 1, n] - f32(1)
        if lanes:
            np.dot(read_weight, read_matrices[t], product)
            for n in range(units * batch):
                flat_hidden[t + 1, n] += flat_product[n]
        if len(recurrent_weight):
            _transition(recurrent_weight, rows[t], hidden[t], product)
            for n in range(units * batch):
                flat_hidden[t + 1, n] += flat_product[n]
        for n in range(units * batch):
            flat_hidden[t + 1, n] = tanh(flat_hidden[t + 1, n])
        if not lanes:
            continue

        np.dot(control_weight, hidden[t + 1], logits)
        control = controls[t]
        summary[:] = -np.inf
        for a in range(action_count):
            for n in range(lanes):
                logit = scale * (control[a, n] + lane_logits[a, n])
                lane_logits[a, n] = logit
                summary[n] = logit if logit > summary[n] else summary[n]
        for a in range(action_count):
            for n in range(lanes):
                # The floor keeps products of unlikely actions out of the slow denormal range for longer.
                gap = lane_logits[a, n] - summary[n]
                control[a, n] = f32(0) if gap < f32(-16) else exp(gap)
        summary[:] = 0
        for a in range(action_count):
            for n in range(lanes):
                summary[n] += control[a, n]
        for a in range(action_count):
            for n in range(lanes):
                control[a, n] /= summary[n]
        for a in range(action_count, action_count + width):
            for n in range(lanes):
                control[a, n] = sigmoid(lane_logits[a, n])
        _fill_value(value, control, action_count, symbols[t])
        _write(cells, starts[t : t + 3], sources, queue, control, value)


@kernel
def _write_backward(
    cells: Array, starts: Array, sources: Array, queue: bool, actions: Array, value: Array, gradients: tuple[Array, ...]
) -> None:
    (old, new, end), (d_new, d_old, d_actions, d_value) = starts, gradients
    _, channels, lanes = cells.shape
    d_old[: new - old] = d_value[:] = d_actions[: len(sources)] = 0
    for i in range(end - new):
        for a in range(len(sources)):
            source = sources[a, i]
            for c in range(channels):
                if source == WRITTEN:
                    for n in range(lanes):
                        d_actions[a, n] += d_new[i, c, n] * value[c, n]
                        d_value[c, n] += d_new[i, c, n] * actions[a, n]
                elif old + source < new:
                    for n in range(lanes):
                        d_actions[a, n] += d_new[i, c, n] * cells[old + source, c, n]
                        d_old[source, c, n] += d_new[i, c, n] * actions[a, n]
    if queue:
        weight = np.empty(lanes, np.float32)
        d_landing = np.empty(lanes, np.float32)
        for i in range(min(end - new, new - old + 1)):
            _first_free(cells, old, new, i, weight)
            d_landing[:] = 0
            for c in range(channels):
                for n in range(lanes):
                    d_landing[n] += d_new[i, c, n] * value[c, n]
                    d_value[c, n] += d_new[i, c, n] * actions[0, n] * weight[n]
            for n in range(lanes):
                d_actions[0, n] += d_landing[n] * weight[n]
            if i:
                for n in range(lanes):
                    d_old[i - 1, channels - 1, n] += d_landing[n] * actions[0, n]
            if old + i < new:
                for n in range(lanes):
                    d_old[i, channels - 1, n] -= d_landing[n] * actions[0, n]


@kernel
def backward(
    read_transposed: Array,
    recurrent_transposed: Array,
    control_transposed: Array,
    sources: Array,
    starts: Array,
    queue: bool,
    symbols: Array,
    rows: Array,
    sharpness: float,
    hidden: Array,
    controls: Array,
    cells: Array,
    d_fronts: Array,  # (time, channels, lanes): the gradient of row 0 after each step, or empty
    d_hidden: Array,  # like `hidden`: the states' gradient; overwritten by that of the initial state and the drive
    d_controls: Array,  # like `controls`; receives the gradient of the logits
    d_cells: Array,  # (2, most rows, channels, lanes): the final state's gradient in [time % 2]; the initial's in [0]
) -> None:
    steps, control_count, lanes = controls.shape
    _, units, batch = hidden.shape
    action_count, channels = len(sources), cells.shape[1]
    width = control_count - action_count
    read_count = len(read_transposed) * batch // max(lanes, 1)
    flat_hidden = hidden.reshape(steps + 1, units * batch)
    flat_d_hidden = d_hidden.reshape(steps + 1, units * batch)
    d_control_matrices = d_controls.reshape(steps, control_transposed.shape[1], batch)
    product = np.empty((units, batch), np.float32)
    flat_product = product.reshape(units * batch)
    d_read_matrix = np.empty((len(read_transposed), batch), np.float32)
    d_reads = d_read_matrix.reshape(read_count, lanes)
    value = np.empty((channels, lanes), np.float32)
    d_value = np.empty((channels, lanes), np.float32)
    mean = np.empty(lanes, np.float32)
    scale = f32(sharpness)
    for t in range(steps - 1, -1, -1):
        d_new, d_old = d_cells[(t + 1) % 2], d_cells[t % 2]
        if lanes:
            control, d_control = controls[t], d_controls[t]
            if len(d_fronts):
                for c in range(channels):
                    for n in range(lanes):
                        d_new[0, c, n] += d_fronts[t, c, n]
            _fill_value(value, control, action_count, symbols[t])
            gradients = d_new, d_old, d_control, d_value
            _write_backward(cells, starts[t : t + 3], sources, queue, control, value, gradients)
            mean[:] = 0
            for a in range(action_count):
                for n in range(lanes):
                    mean[n] += control[a, n] * d_control[a, n]
            for a in range(action_count):
                for n in range(lanes):
                    d_control[a, n] = scale * control[a, n] * (d_control[a, n] - mean[n])
            for c in range(width):
                for n in range(lanes):
                    written = control[action_count + c, n]
                    d_control[action_count + c, n] = d_value[c, n] * written * (f32(1) - written)
            np.dot(control_transposed, d_control_matrices[t], product)
            for n in range(units * batch):
                flat_d_hidden[t + 1, n] += flat_product[n]
        for n in range(units * batch):
            flat_d_hidden[t + 1, n] *= f32(1) - flat_hidden[t + 1, n] * flat_hidden[t + 1, n]
        if len(recurrent_transposed):
            _transition(recurrent_transposed, rows[t], d_hidden[t + 1], product)
            for n in range(units * batch):
                flat_d_hidden[t, n] += flat_product[n]
        if not lanes:
            continue
        np.dot(read_transposed, d_hidden[t + 1], d_read_matrix)
        if width:
            for r in range(read_count):
                row, c = r // width, r % width
                for n in range(lanes):
                    d_old[row, c, n] += d_reads[r, n]
        else:
            for r in range(0, read_count, 2):
                for n in range(lanes):
                    d_old[r // 2, symbols[t, n % batch], n] += f32(2) * d_reads[r, n]
                    d_old[r // 2, channels - 1, n] += f32(2) * d_reads[r + 1, n]
