"""The method `ticnn`."""

from pydantic import Field

from vibshift.methods.neural.method import NeuralMethod
from vibshift.methods.neural.networks import TiCnn
from vibshift.methods.neural.trainer import TrainingSettings


class TicnnSettings(TrainingSettings):
    steps: int = Field(1200, ge=1, description="training steps")
    batch_size: int = Field(10, ge=2, description="windows in a step; few, as interference")


class Ticnn(NeuralMethod[TicnnSettings]):
    """A network hardened by kernel dropout and very small batches; it never sees the target."""

    paper = "Zhang et al. 2018"
    settings_type = TicnnSettings
    network_type = TiCnn
    adapts = False
    replays = False  # the dropout rate is drawn in Python
