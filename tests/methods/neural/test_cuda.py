"""The GPU against the CPU, and replayed steps against ordinary ones."""

import numpy as np
import pytest
import torch

import vibshift as vs
from vibshift.methods import registry
from vibshift.methods.neural.method import NeuralMethod

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

NETWORKS = [
    "ljdd",
    "resnet",
    "ticnn",
    "ddc",
    "dan",
    "jan",
    "dsan",
    "coral",
    "dann",
    "cdan",
    "adabn",
]
QUICK = {"steps": 30, "batch_size": 8, "windows": 8}


@pytest.fixture(scope="module")
def sides(simulated):
    return simulated(), [*simulated(seed=1, machine="one"), *simulated(seed=2, machine="two")]


def probabilities(model, recordings):
    return np.array([list(one.probabilities.values()) for one in model.diagnose(recordings)])


def fitted(sides, method, device="cuda", **settings):
    model = vs.fit(*sides, method=method, settings=QUICK | settings, device=device)
    return probabilities(model, sides[1])


def test_every_network_is_listed():
    kinds = {name: registry.method_type(name) for name in registry.METHODS}
    assert {name for name, kind in kinds.items() if issubclass(kind, NeuralMethod)} == {*NETWORKS}


@pytest.mark.parametrize("method", NETWORKS)
def test_replayed_steps_train_as_ordinary_ones(sides, method, monkeypatch):
    replayed = fitted(sides, method, warm_up=0.3)
    assert np.array_equal(fitted(sides, method, warm_up=0.3), replayed)
    monkeypatch.setattr("vibshift.methods.neural.replay.REHEARSALS", 1000)
    assert fitted(sides, method, warm_up=0.3) == pytest.approx(replayed, abs=1e-6)


@pytest.mark.parametrize("method", ["ljdd", "dann", "coral"])
def test_a_few_steps_agree_with_the_cpu(sides, method):
    gentle = {"steps": 6, "learning_rate": 1e-4, "warm_up": 0}
    on_cpu = fitted(sides, method, "cpu", **gentle)
    assert fitted(sides, method, **gentle) == pytest.approx(on_cpu, abs=2e-3)


@pytest.mark.parametrize("method", ["ljdd", "ticnn"])
def test_a_model_judges_alike_on_both_devices(sides, method, tmp_path):
    vs.fit(*sides, method=method, settings=QUICK, device="cuda").save(tmp_path / "m.vibshift")
    on_cpu, on_gpu = (
        probabilities(vs.load_model(tmp_path / "m.vibshift", device=device), sides[1])
        for device in ("cpu", "cuda")
    )
    assert on_gpu == pytest.approx(on_cpu, abs=1e-5)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_callers_gpu_generator_is_left_alone(sides, device):
    torch.cuda.manual_seed(7)
    before = torch.cuda.get_rng_state()
    fitted(sides, "ticnn", device)
    assert torch.equal(torch.cuda.get_rng_state(), before)


def test_a_replayed_loss_that_overflows_is_an_error(sides):
    with pytest.raises(vs.VibshiftError, match="not finite"):
        fitted(sides, "coral", warm_up=0.5, weight=1e300)
