"""A trained network as an ONNX graph, from raw windows to probabilities."""

import logging
import warnings

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vibshift.dsp.resampling import low_pass
from vibshift.methods.framing import Framing
from vibshift.methods.neural.networks import Network, standardised


class _Whole(nn.Module):
    """What `Framing.cut` and `standardise` do to a recording of one window, then the network."""

    taps: Tensor

    def __init__(self, network: Network, framing: Framing) -> None:
        super().__init__()
        self.network = network
        response = low_pass(
            np.eye(1, framing.length)[0],
            sample_rate_hz=framing.sample_rate_hz,
            cutoff_hz=framing.bandwidth_hz,
        )
        both_sides = np.concatenate([response[:0:-1], response])
        self.register_buffer("taps", torch.tensor(both_sides, dtype=torch.float32)[None, None])

    def forward(self, windows: Tensor) -> Tensor:
        channels, length = windows.shape[1:]
        centred = windows - windows.mean(dim=-1, keepdim=True)
        taps = self.taps.expand(channels, 1, -1)
        filtered = functional.conv1d(centred, taps, padding=length - 1, groups=channels)
        return self.network(standardised(filtered)).softmax(dim=-1)


def to_onnx(network: Network, framing: Framing, channels: int, metadata: dict[str, str]) -> bytes:
    """The graph takes `windows` (batch, channels, time), and gives `probabilities`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it remarks on absent vision operators
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Whole(network, framing).eval(),
            (torch.ones(2, channels, framing.length),),
            input_names=["windows"],
            output_names=["probabilities"],
            dynamic_shapes=({0: "batch"},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with the paths of this computer
    program.model.metadata_props.update(metadata)
    return program.model_proto.SerializeToString()
