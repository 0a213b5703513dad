"""The residual network's own weights, run through matrix products for speed."""

from typing import Self, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from vibshift.methods.neural.convolution import convolve, prepare
from vibshift.methods.neural.networks import ResidualBlock, ResNet


class TunedResNet(ResNet):
    """The layers and results of `ResNet`; only `features` is computed another way."""

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__(channels, classes)
        self._folded: dict[tuple[nn.Conv1d, int], tuple[Tensor, Tensor]] = {}
        for layer in self.body.modules():
            if isinstance(layer, nn.Conv1d):  # the same shape, held in memory as a matrix a tap
                layer.weight.data = layer.weight.data.permute(2, 1, 0).contiguous().permute(2, 1, 0)

    def train(self, mode: bool = True) -> Self:
        self._folded.clear()
        return super().train(mode)

    def features(self, domains: list[Tensor]) -> list[Tensor]:
        count = len(domains)
        windows = torch.stack(domains, dim=1).flatten(0, 1)
        stem, stem_norm = cast(nn.Conv1d, self.body[0]), cast(nn.BatchNorm1d, self.body[1])
        maps = self._layer(windows.permute(2, 0, 1), stem, stem_norm, count).relu_()
        maps = maps.view(-1, len(windows), stem.out_channels)
        for block in self.body:
            if isinstance(block, ResidualBlock):
                shape = (-1, len(windows), block.first.out_channels)
                main = self._layer(maps, block.first, block.first_norm, count).relu_().view(shape)
                main = self._layer(main, block.second, block.second_norm, count)
                main += self._layer(maps, block.shortcut, block.shortcut_norm, count)
                maps = main.relu_().view(shape)
        return list(maps.mean(dim=0).unflatten(0, (-1, count)).unbind(1))

    def _layer(self, maps: Tensor, conv: nn.Conv1d, norm: nn.BatchNorm1d, domains: int) -> Tensor:
        """Convolution and batch normalisation of (time, batch, channels), as rows of a matrix.

        The domains' windows alternate, so each domain has columns of its own to be normalised by.
        """
        length, stride = len(maps), conv.stride[0]
        if not norm.training:
            if (conv, length) not in self._folded:
                folded = nn.utils.fuse_conv_bn_eval(conv, norm).requires_grad_(False)
                kernel = prepare(folded.weight, length=length, stride=stride)
                self._folded[conv, length] = kernel, cast(Tensor, folded.bias)
            kernel, bias = self._folded[conv, length]
            return convolve(maps, kernel, stride=stride).add_(bias).flatten(0, 1)
        kernel = prepare(conv.weight, length=length, stride=stride)
        columns = convolve(maps, kernel, stride=stride).view(-1, domains * norm.num_features)
        if domains == 1:
            return norm(columns)
        gain, bias = norm.weight.repeat(domains), norm.bias.repeat(domains)
        return functional.batch_norm(columns, None, None, gain, bias, training=True, eps=norm.eps)
