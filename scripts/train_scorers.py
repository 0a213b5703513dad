"""Train the built-in scorers on simulated machines, and write their weights into the package.

    python scripts/train_scorers.py [speed] [bearing] [--cache FOLDER]

The bearing's scorer depends on the speed's, so that is trained first. No recording of a real
machine is read. It needs the `networks` extra, and about twenty minutes of one core.
"""

import argparse
from pathlib import Path

import joblib
import numpy as np
import safetensors.numpy
import torch
from population import examples_of, labels_of
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, softplus

import vibshift
from vibshift.analysis.analysis import Analysis
from vibshift.analysis.speed import searched_hz, speed_features, stated_range_hz
from vibshift.core.findings import BEARING_FAULTS
from vibshift.core.parallel import tune_memory
from vibshift.detectors.bearing.families import find_families
from vibshift.detectors.bearing.features import family_features

PACKAGE = Path(vibshift.__file__).parent
CHUNK = 250
MOST_FAMILIES = 20
RIVAL_SPEEDS = 150
NETWORKS = 4
NOISE = 0.2
"""Added to each feature in training, in standard deviations."""


def speed_examples(seed):
    """For each signal: the features of its true speed, and then of rivals with their weights."""
    rng = np.random.default_rng(seed)
    for example in list(examples_of(seed))[:2]:
        envelopes, machine = Analysis(example.signal).envelopes, example.signal.machine
        if envelopes is None:
            continue
        hz = searched_hz(stated_range_hz(machine))
        features = speed_features(envelopes, machine, hz)
        # Most speeds show nothing, so those that show something are drawn more often.
        shares = (features[:, :16].sum(axis=1) + 1.0) ** 2
        shares /= shares.sum()
        rivals = rng.choice(hz.size, RIVAL_SPEEDS, p=shares)
        true = np.abs(np.log(hz / example.shaft_hz)).argmin()
        yield features[[true, *rivals]], -np.log([1, *(RIVAL_SPEEDS * shares[rivals])])


def bearing_examples(seed):
    """For each signal: its families' features and kinds, which are true, and what is damaged."""
    for example in examples_of(seed):
        analysis, machine = Analysis(example.signal), example.signal.machine
        if analysis.envelopes is None:
            continue
        families = find_families(analysis.envelopes, machine, analysis.speed)
        features = family_features(analysis.envelopes, families, machine)
        true_hz = example.defects[:, 0]
        reach = np.where(families.kinds == BEARING_FAULTS.index("ball"), 0.12, 0.02) * families.hz
        true = np.abs(true_hz[families.kinds] - families.hz) < reach + analysis.envelopes.bin_hz / 2
        padded = np.minimum(np.arange(MOST_FAMILIES), families.hz.size - 1)
        yield features[padded], families.kinds[padded], true[padded], example.defects, example.case


def chunk_of(examples, first, cache):
    """The examples of `CHUNK` machines as arrays. One that is in the cache is not made again."""
    path = cache and cache / f"{examples.__name__}-{first}.joblib"
    if path and path.exists():
        return joblib.load(path)
    tune_memory()
    rows = [row for seed in range(first, first + CHUNK) for row in examples(seed)]
    arrays = [np.array(column) for column in zip(*rows, strict=True)]
    if path:
        joblib.dump(arrays, path)
    return arrays


def gathered(examples, first, machines, cache):
    starts = range(first, first + machines, CHUNK)
    chunks = joblib.Parallel(-1)(joblib.delayed(chunk_of)(examples, at, cache) for at in starts)
    return [np.concatenate(column) for column in zip(*chunks, strict=True)]


class Network(torch.nn.Module):
    """Dense layers by name, on standardised features."""

    def __init__(self, features, sizes):
        super().__init__()
        flat = features.reshape(-1, features.shape[-1])
        self.mean, self.scale = flat.mean(dim=0), flat.std(dim=0) + 1e-3
        layers = {name: torch.nn.Linear(*size, bias=name != "own") for name, size in sizes.items()}
        self.layers = torch.nn.ModuleDict(layers)

    def embed(self, features, noise):
        scaled = (features - self.mean) / self.scale
        if self.training:  # real machines are not the simulator's, so no one feature is trusted far
            scaled = scaled + noise * torch.randn(len(scaled), 1, scaled.shape[-1])
        return self.layers["second"](self.layers["first"](scaled).relu()).relu()

    def arrays(self):
        """The weights for NumPy, with the standardisation folded into the first layer."""
        found = {}
        for name, layer in self.layers.items():
            weight, bias = layer.weight.T, layer.bias
            if name == "first":
                weight = weight / self.scale[:, None]
                bias = bias - self.mean @ weight
            found[f"{name}.weight"] = weight.detach().numpy().copy(order="C")
            if bias is not None:
                found[f"{name}.bias"] = bias.detach().numpy()[None].copy()
        return found


def train(network, loss, tensors, *, epochs, batch, decay):
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
    steps = epochs * (len(tensors[0]) // batch)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps)
    for _ in range(steps):
        picked = torch.randint(len(tensors[0]), (batch,))
        optimiser.zero_grad()
        loss(network, *(tensor[picked] for tensor in tensors)).backward()
        optimiser.step()
        schedule.step()
    return network.eval()


def speed_loss(network, features, log_weights):
    scores = network.layers["score"](network.embed(features, 0.1))[..., 0]
    return ((scores + log_weights).logsumexp(dim=1) - scores[:, 0]).mean()


def train_speed(machines, cache):
    tensors = [
        torch.tensor(one).float() for one in gathered(speed_examples, 10**6, machines, cache)
    ]
    sizes = {"first": (tensors[0].shape[-1], 32), "second": (32, 16), "score": (16, 1)}
    network = train(
        Network(tensors[0], sizes), speed_loss, tensors, epochs=25, batch=32, decay=0.05
    )
    safetensors.numpy.save_file(network.arrays(), PACKAGE / "analysis" / "speed.safetensors")


def bearing_odds(network, features, kinds):
    """The log odds of each family; and of each fault, then of any damage. See `scorer.score`."""
    layers, own = network.layers, network.embed(features, NOISE)
    own = dropout(own, 0.05, network.training)
    strongest = own.amax(dim=1, keepdim=True)
    families = layers["family"]((layers["own"](own) + layers["others"](strongest)).relu())[..., 0]
    damage = layers["damage"](layers["whole"](strongest).relu())[:, 0]
    of_fault = kinds[:, None] == torch.arange(len(BEARING_FAULTS))[:, None]
    faults = families[:, None].where(of_fault, -30.0).logsumexp(dim=-1)
    return families, torch.cat([faults, damage], dim=1)


def bearing_loss(network, features, kinds, true, present):
    """Sound machines count double, since a plant has far more of them than this population."""
    families, odds = bearing_odds(network, features, kinds)
    weights = 2 - present[:, -1:]
    whole = binary_cross_entropy_with_logits(odds, present, weights, reduction="sum")
    mistaken = softplus(families) * (1 - true) * (kinds < len(BEARING_FAULTS))
    return (whole + 0.2 * mistaken.sum()) / len(features)


def train_bearing(machines, cache):
    *arrays, defects, _ = gathered(bearing_examples, 0, machines, cache)
    tensors = [torch.tensor(one).float() for one in (*arrays, labels_of(defects))]
    held = len(tensors[0]) // 20
    sizes = {"first": (tensors[0].shape[-1], 96), "second": (96, 48), "own": (48, 32)}
    sizes |= {"others": (48, 32), "family": (32, 1), "whole": (48, 24), "damage": (24, 1)}
    members = []
    for _ in range(NETWORKS):
        learnt = [tensor[held:] for tensor in tensors]
        network = Network(tensors[0], sizes)
        train(network, bearing_loss, learnt, epochs=20, batch=128, decay=0.15)
        losses = [
            bearing_loss(network, *(t[part] for t in tensors))
            for part in (slice(held), slice(held, 2 * held))
        ]
        print(
            "loss on held-out machines {:.3f}, on others {:.3f}".format(
                *(loss.item() for loss in losses)
            )
        )
        members.append(network.arrays())
    stacked = {name: np.stack([member[name] for member in members]) for name in members[0]}
    safetensors.numpy.save_file(stacked, PACKAGE / "detectors" / "bearing" / "scorer.safetensors")


def main():
    trainers = {"speed": (train_speed, 3000), "bearing": (train_bearing, 14_000)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scorers", nargs="*", default=list(trainers))
    parser.add_argument("--machines", type=int)
    parser.add_argument("--cache", type=Path, help="Keep the features here, to resume or reuse.")
    options = parser.parse_args()
    torch.manual_seed(0)
    for name in options.scorers:
        trainer, machines = trainers[name]
        trainer(options.machines or machines, options.cache)


if __name__ == "__main__":
    main()
