import numpy as np
import pytest
import torch
from sklearn.base import clone

from benchmarks.stock_gru import StockAutoencoder
from engine.estimators.features import gru_kernels
from engine.estimators.features.gru_autoencoder import PUBLISHED, GRUAutoencoder
from engine.estimators.features.gru_network import initial_weights, run_layers, sequence
from engine.estimators.features.gru_training import Autoencoder, optimise


def joined(stock, part):
    """The stock network's weights or gradients, each bias as a last column."""
    pairs = [
        (getattr(gru, f"weight_{side}_l{layer}"), getattr(gru, f"bias_{side}_l{layer}"))
        for gru in (stock.encoder, stock.decoder)
        for layer in range(gru.num_layers)
        for side in ("ih", "hh")
    ]
    pairs.append((stock.output.weight, stock.output.bias))
    return [np.column_stack([getattr(w, part).numpy(), getattr(b, part).numpy()]) for w, b in pairs]


def smooth_signals(samples, steps, sensors, seed=0):
    rng = np.random.default_rng(seed)
    rise = 1 - np.exp(-np.linspace(0, 4, steps))
    heights = rng.normal(size=(samples, 1, 2)) @ np.random.default_rng(9).normal(size=(2, sensors))
    return (heights * rise[:, None]).astype("f4")


@pytest.mark.parametrize(
    ("batch", "steps", "sensors", "units", "layers"),
    [(1, 1, 1, 1, 1), (5, 9, 3, 7, 2), (17, 40, 2, 30, 3), (60, 675, 13, 64, 1)],
)
def test_outputs_and_gradients_agree_with_torch(batch, steps, sensors, units, layers):
    torch.manual_seed(0)
    stock, x = StockAutoencoder(sensors, units, layers), torch.randn(batch, steps, sensors)
    expected = stock(x)
    torch.nn.functional.mse_loss(expected, x).backward()
    weights, inputs = joined(stock, "data"), sequence(x.numpy())
    network, code = Autoencoder(weights, "tanh"), stock.encoder(x)[1][-1].detach()
    rebuilt = network(torch.from_numpy(inputs))[1].detach()
    np.testing.assert_allclose(rebuilt.permute(2, 0, 1), expected.detach(), atol=5e-6)
    scored = run_layers(inputs, weights[: 2 * layers], "tanh", steps)
    np.testing.assert_allclose(scored[-1, :-1].T, code, atol=5e-6)
    network.loss(inputs).backward()
    for ours, theirs in zip(network.weights, joined(stock, "grad"), strict=True):
        np.testing.assert_allclose(ours.grad, theirs, atol=2e-4 * abs(theirs).max())


@pytest.mark.parametrize("activation", ["sigmoid", "relu"])
@pytest.mark.parametrize("mean_code", [False, True])
def test_other_activations_and_the_mean_code_agree_with_the_equations(activation, mean_code):
    act = getattr(torch, activation)
    network = Autoencoder(initial_weights(3, 6, 1, seed=1), activation, mean_code)
    x = sequence(np.random.default_rng(0).normal(size=(4, 12, 3)))

    def layer(inputs, w, u):
        h = torch.cat([torch.zeros(6, 4), torch.ones(1, 4)])
        for step in inputs:
            (wr, wz, wn), (ur, uz, un) = (w @ step).chunk(3), (u @ h).chunk(3)
            r, z = torch.sigmoid(wr + ur), torch.sigmoid(wz + uz)
            h = torch.cat([(1 - z) * act(wn + r * un) + z * h[:-1], h[-1:]])
            yield h

    weights = list(network.weights)
    states = torch.stack(list(layer(torch.tensor(x), *weights[:2])))
    code = states.mean(0) if mean_code else states[-1]
    literal = weights[4] @ torch.stack(list(layer([code] * 12, *weights[2:4])))
    loss = (literal - torch.tensor(x[:, :-1])).square().mean()
    assert network.loss(x).item() == pytest.approx(loss.item(), rel=1e-5)
    gradients = (torch.autograd.grad(each, weights) for each in (network.loss(x), loss))
    for ours, literal in zip(*gradients, strict=True):
        np.testing.assert_allclose(ours, literal, atol=1e-6)


@pytest.mark.parametrize("max_norm", [None, 0.01])
def test_updates_agree_with_the_stock_network_under_adam(max_norm):
    torch.manual_seed(0)
    stock, x = StockAutoencoder(3, 8), smooth_signals(6, 20, 3)
    network = Autoencoder(joined(stock, "data"), "tanh")
    if max_norm:
        clip = torch.nn.utils.clip_grad_norm_
        stock.optimiser.register_step_pre_hook(
            lambda *_: clip(stock.parameters(), max_norm) and None
        )
    for _ in range(10):
        stock.step(torch.from_numpy(x))
    optimise(network, lambda: network.loss(sequence(x)), [0.001] * 10, max_norm=max_norm)
    for ours, theirs in zip(network.learned(), joined(stock, "data"), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_the_fast_tanh_is_good_to_single_precision():
    points = np.linspace(-30, 30, 5001, dtype="f4")
    np.testing.assert_allclose(list(map(gru_kernels._tanh, points)), np.tanh(points), atol=4e-7)


@pytest.mark.parametrize(("steps", "sensors"), [(2, 1), (101, 5), (675, 13)])
def test_the_default_rebuilds_unseen_signals_of_any_shape(steps, sensors):
    train, unseen = smooth_signals(50, steps, sensors), smooth_signals(10, steps, sensors, seed=1)
    encoder = GRUAutoencoder(epochs=150).fit(train)
    assert encoder.transform(unseen).shape == (10, 64)
    assert np.mean((encoder.reconstruct(unseen) - unseen) ** 2) < 0.05 * unseen.var()


def test_the_loss_curve_is_in_the_signals_own_units():
    signals = smooth_signals(30, 90, 4) + np.random.default_rng(0).normal(0, 0.3, (30, 90, 4))
    encoder = GRUAutoencoder(frame_components=3, epochs=100).fit(signals)
    error = np.mean((encoder.reconstruct(signals) - signals) ** 2)
    assert encoder.loss_curve_[-1] == pytest.approx(error, rel=0.01)


def test_the_published_recipe_feeds_single_points_and_is_repeatable():
    signals = smooth_signals(8, 30, 3)
    encoder = GRUAutoencoder(**PUBLISHED | {"epochs": 30}, units=30, layers=2).fit(signals)
    assert encoder.weights_[0].shape == (3 * 30, 3 + 1)
    assert encoder.loss_curve_[-1] < encoder.loss_curve_[0]
    assert np.array_equal(clone(encoder).fit_transform(signals), encoder.transform(signals))
