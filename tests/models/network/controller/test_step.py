import numpy as np
import pytest
import torch

from ritornel.core.batches import make_batch
from ritornel.memories.controller import Weights
from ritornel.models.network.controller.marks import as_predictor, mark
from ritornel.models.network.controller.problems import of_examples, vocabulary_of
from ritornel.models.network.controller.recipe import Recipe
from ritornel.models.network.controller.restart import random_network
from ritornel.models.network.controller.step import Noise, Trainer
from ritornel.nn.memory import reference
from ritornel.tasks.table import TASKS


def problem(name, memory):
    rng, task, sizes = np.random.default_rng(0), TASKS[name], [3, 4, 4, 5, 7]
    examples = [task.sample(rng, size) for size in sizes]
    vocabulary = vocabulary_of(examples, task.open_vocabulary)
    problems = of_examples(examples, sizes, vocabulary)
    return random_network(memory, Recipe(hidden=7, memories=3, recurrence="plain"), problems, rng), problems


def reference_loss(network, parts, steps):
    controller, rows = network.controller, network.rows
    inputs, targets, _, shares, input_channels, target_channels = (torch.tensor(each) for each in steps)
    (time, batch), symbols = inputs.shape, input_channels.long() if controller.tops else None
    cells = torch.zeros(batch, controller.memories, controller.depth, controller.channels(int(inputs.max()) + 1))
    weights, drive = Weights(*(parts[name] for name in Weights._fields)), parts["embedding"][inputs.clamp(max=rows - 1)]
    hidden, fronts, _ = reference(controller, weights, drive, 0 * drive[0], cells, [time + 2] * time, symbols)
    logits = hidden @ parts["output"].T + parts["bias"].T
    chance = shares * logits[..., :rows].softmax(-1).gather(-1, targets.clamp(0, rows - 1).long()[..., None])[..., 0]
    if controller.tops:
        gates = torch.nn.functional.pad(logits[..., rows:], (0, 1)).softmax(-1)[..., :-1]
        holds = fronts.take_along_dim(target_channels.long()[..., None, None], -1)[..., 0]
        chance = (gates * holds).sum(-1) + (1 - (gates * fronts[..., -1]).sum(-1)) * chance
    return -chance[targets >= 0].log().mean()


@pytest.mark.parametrize(("name", "memory"), [("addition", "stack"), ("copying", "symbol-queue")])
def test_loss_and_gradient_match_autograd(name, memory):
    network, problems = problem(name, memory)
    steps, trainer = (
        problems.batch(np.arange(len(problems))),
        Trainer(network, network.controller.tops, np.random.default_rng(0)),
    )
    losses = trainer.backpropagate(steps, Noise())
    parts = {name: torch.tensor(values, requires_grad=True) for name, values in network.parts.items()}
    loss = reference_loss(network, parts, steps)
    loss.backward()
    assert losses[steps.targets >= 0].mean() == pytest.approx(loss.item(), rel=1e-4)
    for name, part in parts.items():
        np.testing.assert_allclose(trainer.gradient.parts[name], part.grad, rtol=1e-3, atol=1e-5, err_msg=name)


@pytest.mark.parametrize(("name", "memory"), [("memorisation", "stack"), ("nested-tags", "symbol-stack")])
def test_validation_marks_agree_with_the_predictor(name, memory):
    network, problems = problem(name, memory)
    predictor = as_predictor(network, problems)
    marks, steps = mark(predictor, problems), problems.batch(np.arange(len(problems)))
    batch = make_batch([column[column >= 0] for column in steps.targets.T], problems.vocabulary)
    ((_, prediction),) = predictor.run(batch)
    own = prediction.log_prob(batch.targets[..., None])
    whole, columns = prediction.distribution(), prediction.outcomes.columns(batch.targets[..., None])
    likeliest = (whole >= np.take_along_axis(whole, columns, -1)).sum(-1) == 1
    np.testing.assert_allclose(marks.loss, -(own[..., 0] * steps.scored.T).sum(1), rtol=1e-4)
    np.testing.assert_array_equal(marks.right, (likeliest * steps.scored.T).sum(1))


@pytest.mark.parametrize(("name", "memory"), [("memorisation", "stack"), ("nested-tags", "symbol-stack")])
def test_the_predictor_gives_what_sharp_training_gives(name, memory):
    network, problems = problem(name, memory)
    steps = problems.batch(np.arange(len(problems)))
    trainer = Trainer(network, network.controller.tops, np.random.default_rng(0))
    losses = trainer.backpropagate(steps, Noise(sharpness=1e6)) * steps.scored
    np.testing.assert_allclose(mark(as_predictor(network, problems), problems).loss, losses.sum(0), rtol=1e-4)
