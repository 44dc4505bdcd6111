from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from plain.networks import PlainQNetwork, as_module
from rl_sweeps.core.checkpoint import Checkpoint
from rl_sweeps.core.places import HOST, place_for, to_host
from rl_sweeps.networks import backend
from rl_sweeps.networks.adam import Adam, step_factors
from rl_sweeps.networks.batches import Data, sample_data, table_data
from rl_sweeps.networks.function_class import Effort, FunctionClass
from rl_sweeps.networks.loss import SquaredError
from rl_sweeps.networks.mlp import BatchedGradient, Parameters, forward
from rl_sweeps.networks.plain_network import PlainNetwork, Trainer
from rl_sweeps.networks.q_network import QNetwork
from rl_sweeps.networks.sparsity import SparseBox
from rl_sweeps.rng.draws import Draws
from rl_sweeps.rng.streams import Purpose, streams
from support.gpu import DEVICES

EFFORT = Effort(learning_rate=0.01, batch_size=32, steps_per_root=0, min_steps=30)
CLASSES = [
    FunctionClass((2, 12, 12, 3)),
    FunctionClass((2, 12, 12, 3), nonzeros=120, weight_bound=1.5),
    FunctionClass((2, 15, 3), path_norm=2.0),
]


def draws(seeds, place=HOST):
    return Draws.seeded_by(streams(seeds, Purpose.AGENT), place)


def regression(seeds, n=100):
    rng = np.random.default_rng(0)
    states, actions = rng.random((seeds, n, 2), np.float32), rng.integers(3, size=(seeds, n))
    return SquaredError(states, actions, np.sin(4 * states[..., 0] + actions).astype(np.float32))


@given(st.lists(st.integers(1, 40), min_size=3, max_size=5), st.integers(1, 600), st.booleans())
def test_both_gradients_agree_with_autograd(sizes, n, one_hot):
    torch.manual_seed(0)
    network, rows = Parameters(3, sizes, HOST), sizes[0] if one_hot else 600
    network.flat.normal_(std=0.3)
    inputs = torch.eye(rows).expand(3, -1, -1) if one_hot else torch.rand(3, rows, sizes[0])
    data = Data(None if one_hot else inputs, *torch.rand(2, 3, rows, sizes[-1]))
    first, n = (0, rows) if one_hot else (int(torch.randint(rows, ())), n)
    chosen = (first + torch.arange(n)).repeat(3, 1) % rows
    gradients = []
    for limit in (0, 1024):
        # At a rate of 0, Adam's mean after one step is a tenth of the gradient.
        with patch.object(backend, "COMPILED_MAX_WIDTH", limit):
            optimiser = Adam(network.flat, torch.zeros_like(network.flat))
            descent = backend.descent(network, data, chosen.shape[1], optimiser)
        descent.run(np.array([first]), step_factors(np.zeros(1), 1.0))
        gradients.append(network.zeros_like())
        gradients[-1].flat.copy_(10 * optimiser.state[0])
    rows = inputs.gather(1, chosen[..., None].expand(-1, -1, sizes[0])).numpy()
    outputs = backend.outputs(network)(rows)
    for seed, taken in enumerate(chosen):
        module = as_module(network, seed)
        values = module(inputs[seed, taken])
        np.testing.assert_allclose(outputs[seed], values.detach(), atol=1e-5)
        squares = (values - data.targets[seed, taken]).square()
        ((data.weights[seed, taken] * squares).sum() / 2).backward()
        for gradient in gradients:
            for block, parameter in zip(gradient.blocks, module.parameters(), strict=True):
                found = block[seed].view_as(parameter)
                torch.testing.assert_close(found, parameter.grad, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("compiled_width", [0, 1024])
@pytest.mark.parametrize("n", [1, 40])
def test_a_hot_input_is_a_one_among_zeros(n, compiled_width, monkeypatch):
    monkeypatch.setattr(backend, "COMPILED_MAX_WIDTH", compiled_width)
    network, states = Parameters(2, (5, 19, 19, 3), HOST), regression(2, n).inputs
    network.flat.normal_(generator=torch.Generator().manual_seed(0))
    whole = torch.tensor(np.c_[states[1], np.tile([0, 1, 0], (n, 1))]).float()
    found = backend.outputs(network)(states, hot=3)[1]
    np.testing.assert_allclose(found, as_module(network, 1)(whole).detach(), atol=1e-4)


@pytest.mark.parametrize("compiled_width", [0, 1024])
@pytest.mark.parametrize("batch_size", [32, 90])
@pytest.mark.parametrize("limits", CLASSES)
def test_batched_training_agrees_with_plain_torch(limits, batch_size, compiled_width, monkeypatch):
    """The larger batch goes by edges, and the smaller by tiles."""
    effort, shares = replace(EFFORT, batch_size=batch_size, steps_per_root=4), (1, 1, 0.2)
    monkeypatch.setattr(backend, "COMPILED_MAX_WIDTH", compiled_width)
    data = regression(3)
    batched = QNetwork(limits, effort, False, draws(range(3)))
    for share in shares:
        batched.fit(data, share, Checkpoint())
    for seed in range(3):
        own = [part[seed : seed + 1] for part in data]
        plain = PlainQNetwork(limits, effort, False, draws([seed]))
        for share in shares:
            plain.fit(own, share, Checkpoint())
        assert plain.predict(own[0]).std() > 0.1
        np.testing.assert_allclose(
            batched.predict(data[0])[seed], plain.predict(own[0])[0], atol=2e-3
        )


def test_the_table_loss_has_the_gradient_of_the_loss_over_transitions():
    rng, network = np.random.default_rng(0), Parameters(1, (3, 8, 2), HOST)
    torch.manual_seed(0)
    network.flat.normal_()
    states, actions = rng.integers(3, size=(1, 200)), rng.integers(2, size=(1, 200))
    targets = rng.random((1, 200))
    loss = BatchedGradient(network, table_data((states, actions, targets), (3, 2)), 3)
    gradient = loss(0)
    module = as_module(network)
    values = module(torch.eye(3)[states[0]])[np.arange(200), actions[0]]
    ((values - torch.tensor(targets[0])).square().mean() / 2).backward()
    torch.testing.assert_close(gradient[0, :24].view(8, 3), module[0].weight.grad)


def test_plain_steps_agree_with_plain_torch():
    states, actions, targets = regression(2, 16)
    network = PlainNetwork(Parameters(2, (2, 8, 3), HOST), draws(range(2)))
    copy, trainer = PlainNetwork(network.parameters.zeros_like()), Trainer(network, 0.01, 8, 2)
    copy.copy_from(network)
    module = as_module(copy.parameters, 1)
    optimiser = torch.optim.Adam(module.parameters(), 0.01, betas=(0.9, 0.99))
    for first in range(0, 20, 2):
        trainer.run(range(first, first + 2), SquaredError(states, actions, targets))
    for batch in [slice(8), slice(8, 16)] * 10:
        optimiser.zero_grad()
        values = module(torch.tensor(states[1, batch]))[np.arange(8), actions[1, batch]]
        ((values - torch.tensor(targets[1, batch])).square().mean() / 2).backward()
        optimiser.step()
    expected = module(torch.tensor(states[1])).detach()
    np.testing.assert_allclose(network.values(states)[1], expected, atol=1e-5)


@pytest.mark.parametrize("where", DEVICES)
@pytest.mark.parametrize("limits", CLASSES)
def test_a_fit_on_a_device_agrees_with_the_host(limits, where):
    predictions = []
    for place in (HOST, place_for(where)):
        network, data = QNetwork(limits, EFFORT, False, draws(range(3), place)), regression(3)
        network.fit(SquaredError(*map(place.put, data)), 1, Checkpoint())
        predictions.append(to_host(network.predict(place.put(data[0]))))
    np.testing.assert_allclose(*predictions, atol=2e-3)


@pytest.mark.parametrize("density", [0.03, 0.4, 1])
def test_sparse_and_wide_networks_agree_with_tensors(density, monkeypatch):
    """Past half its weights, a network of this size goes by tiles."""
    torch.manual_seed(0)
    sizes, n, found = (3, 100, 100, 2), 1100, []
    start = Parameters(2, sizes, HOST)
    start.flat.normal_(std=0.2).mul_(torch.rand_like(start.flat) < density)
    data = Data(torch.rand(2, n, 3), torch.rand(2, n, 2), torch.rand(2, n, 2) / n)
    for limit in (0, 1024):
        monkeypatch.setattr(backend, "COMPILED_MAX_WIDTH", limit)
        network = start.zeros_like()
        network.flat.copy_(start.flat)
        box = SparseBox(network, FunctionClass(sizes, None, 10**6, 9.0), None)
        optimiser = Adam(network.flat, torch.zeros_like(network.flat))
        backend.descent(network, data, 700, optimiser, box).run(
            np.array([900]), step_factors(np.zeros(1), 1.0)
        )
        found.append(
            (optimiser.state[0] * box.mask.flat, backend.outputs(network)(data.inputs.numpy()))
        )
    assert found[0][0].abs().max() > 1e-3
    for by_tensors, compiled in zip(*found, strict=True):
        np.testing.assert_allclose(by_tensors, compiled, atol=2e-6)


@pytest.mark.parametrize("limits", CLASSES[:2])
def test_a_full_fit_brings_dead_units_back_and_keeps_the_function(limits):
    network, data = QNetwork(limits, EFFORT, False, draws(range(3))), regression(3)
    network.fit(data, 1, Checkpoint())
    network.network.biases[1][:, :9] = -1.4
    network.network.weights[1][:, :9] = 0
    before = network.predict(data.inputs)
    network._revive(sample_data(data, 3, 32))
    np.testing.assert_allclose(network.predict(data.inputs), before, atol=1e-6)
    hidden = forward(network.network, torch.tensor(data.inputs).mT)[1]
    assert (hidden[:, :9] > 0).any(dim=2).all()


@given(st.integers(1, 10**7), st.floats(0.01, 1))
def test_a_full_fit_passes_over_its_rows_as_often_at_every_size(n, share):
    effort = Effort(0.01, 128, 6, 40, passes=16)
    full, light = effort.pace(n), effort.pace(n, share)
    assert full.steps * full.batch_size / n >= 16 * 2 / 3
    assert n < 2000 or full.steps * full.batch_size / n < 16 * 1.4
    assert (light.batch_size, light.steps <= full.steps) == (full.batch_size, True)
    assert replace(effort, effort=4).pace(n).steps == pytest.approx(4 * full.steps, abs=4)
