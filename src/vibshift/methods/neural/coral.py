"""The method `coral`."""

from torch import Tensor, nn

from vibshift.methods.neural.method import NeuralMethod
from vibshift.methods.neural.trainer import TrainingSettings


class CoralLoss(nn.Module):
    """|C_source - C_target|^2 / (4 d^2), for covariances C of (batch, d) features (their eq. 1)."""

    def forward(
        self,
        source_features: Tensor,
        source_logits: Tensor,
        source_labels: Tensor,
        target_features: Tensor,
        target_logits: Tensor,
    ) -> Tensor:
        return (_covariance(source_features) - _covariance(target_features)).square().mean() / 4


def _covariance(rows: Tensor) -> Tensor:
    """`Tensor.cov` reads a value back from the GPU, which a replayed step cannot."""
    centred = rows - rows.mean(dim=0)
    return centred.T @ centred / (len(rows) - 1)


class Coral(NeuralMethod[TrainingSettings]):
    """Deep CORAL: matches the covariances of the features."""

    paper = "Sun and Saenko 2016"
    settings_type = TrainingSettings

    def loss(self, feature_size: int, class_count: int) -> nn.Module:
        return CoralLoss()
