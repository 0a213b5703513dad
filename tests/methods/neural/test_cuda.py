"""The GPU against the CPU, and replayed steps against ordinary ones."""

import numpy as np
import pytest
import torch

import vibshift as vs
from vibshift.methods import registry
from vibshift.methods.neural.method import NeuralMethod

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

KINDS = {name: registry.method_type(name) for name in registry.METHODS}
NETWORKS = [name for name, kind in KINDS.items() if issubclass(kind, NeuralMethod)]
QUICK = {"steps": 30, "batch_size": 8, "windows": 8}


@pytest.fixture(scope="module")
def sides(simulated):
    return simulated(), [*simulated(seed=1, machine="one"), *simulated(seed=2, machine="two")]


def probabilities(model, recordings):
    return np.array([list(one.probabilities.values()) for one in model.diagnose(recordings)])


def fitted(sides, method, device="cuda", **settings):
    model = vs.fit(*sides, method=method, settings=QUICK | settings, device=device)
    return probabilities(model, sides[1])


@pytest.mark.parametrize("name", [name for name in NETWORKS if KINDS[name].replays])
def test_a_replayed_step_reads_no_value(name):
    """Tensors on the meta device have shapes and no values, so this needs no GPU."""
    method = registry.create(name)
    with torch.device("meta"):
        network, loss = method.network_type(1, 3), method.loss(256, 3)
        windows, labels = torch.empty(8, 1, 1024), torch.empty(8, dtype=torch.long)
    source, target = network.features([windows, windows])
    logits = network.classifier(source), network.classifier(target)
    total = loss(source, logits[0], labels, target, logits[1]) if loss else source.sum()
    total.backward()
    assert network.body[0].weight.grad.is_meta


@pytest.mark.parametrize("method", NETWORKS)
@needs_cuda
def test_replayed_steps_train_as_ordinary_ones(sides, method, monkeypatch):
    replayed = fitted(sides, method, warm_up=0.3)
    assert np.array_equal(fitted(sides, method, warm_up=0.3), replayed)
    monkeypatch.setattr("vibshift.methods.neural.replay.REHEARSALS", 1000)
    assert fitted(sides, method, warm_up=0.3) == pytest.approx(replayed, abs=1e-6)


@pytest.mark.parametrize("method", ["ljdd", "dann", "coral"])
@needs_cuda
def test_a_few_steps_agree_with_the_cpu(sides, method):
    gentle = {"steps": 6, "learning_rate": 1e-4, "warm_up": 0}
    on_cpu = fitted(sides, method, "cpu", **gentle)
    assert fitted(sides, method, **gentle) == pytest.approx(on_cpu, abs=2e-3)


@pytest.mark.parametrize("method", ["ljdd", "ticnn"])
@needs_cuda
def test_a_model_judges_alike_on_both_devices(sides, method, tmp_path):
    vs.fit(*sides, method=method, settings=QUICK, device="cuda").save(tmp_path / "m.vibshift")
    on_cpu, on_gpu = (
        probabilities(vs.load_model(tmp_path / "m.vibshift", device=device), sides[1])
        for device in ("cpu", "cuda")
    )
    assert on_gpu == pytest.approx(on_cpu, abs=1e-5)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@needs_cuda
def test_the_callers_gpu_generator_is_left_alone(sides, device):
    torch.cuda.manual_seed(7)
    before = torch.cuda.get_rng_state()
    fitted(sides, "ticnn", device)
    assert torch.equal(torch.cuda.get_rng_state(), before)


@needs_cuda
def test_a_replayed_loss_that_overflows_is_an_error(sides):
    with pytest.raises(vs.VibshiftError, match="not finite"):
        fitted(sides, "coral", warm_up=0.5, weight=1e300)
