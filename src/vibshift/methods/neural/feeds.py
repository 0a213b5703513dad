"""The batches of a training run."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from vibshift.core.arrays import Floats, Ints
from vibshift.dsp.windows import spread_evenly
from vibshift.methods.guidance import Guide


class TargetFeed:
    """One target's batches. With a guide, they follow what is believed of its recordings."""

    def __init__(
        self, windows: Tensor, guide: Guide | None, *, source: Tensor, labels: Ints, size: int
    ) -> None:
        self.guide = guide
        self.settled = False
        """Whether all the answers that it last weighed were as believed."""
        self._windows, self._source, self._labels, self._size = windows, source, labels, size
        self._heard: list[tuple[Tensor, Tensor]] = []
        self._places = torch.arange(len(windows))
        self._batches = batches(self._places[None], size)
        self._allowed = torch.ones(len(windows), 1)
        if guide:
            self._believe(guide, guide.first_beliefs)

    def batch(self) -> tuple[Tensor, Tensor]:
        """Windows, and for each how far every class is allowed; its likeliest has 1."""
        self._last = next(self._batches)
        allowed = self._allowed[self._last].to(self._windows.device, non_blocking=True)
        windows = self._at(self._last)
        return varied(windows) if self.guide else windows, allowed

    def hear(self, probabilities: Tensor) -> None:
        """Keep the network's answers for the last batch."""
        if self.guide:
            self._heard.append((self._last, probabilities.clone()))

    def reconsider(self) -> None:
        """Weigh the hints by the answers heard since the last time."""
        if not (self.guide and self._heard):
            return
        places, answers = (torch.cat(one).cpu() for one in zip(*self._heard, strict=True))
        self.settled = bool((self._allowed[places, answers.argmax(dim=1)] == 1).all())
        own, self._heard = places < len(self._windows), []
        self._believe(self.guide, self.guide.beliefs(answers[own].numpy(), places[own].numpy()))

    def sample(self, most: int) -> Tensor:
        """Windows with the class shares that the batches have."""
        return self._at(self._places[spread_evenly(len(self._places), most)])

    def _believe(self, guide: Guide, beliefs: Floats) -> None:
        self._places = torch.from_numpy(guide.balanced(beliefs, self._labels))
        self._batches = batches(self._places.view(beliefs.shape[1], -1), self._size)
        allowed = (beliefs / beliefs.max(axis=1, keepdims=True))[guide.origins]
        known = np.eye(beliefs.shape[1])[self._labels]
        self._allowed = torch.from_numpy(np.vstack([allowed, known])).float()

    def _at(self, places: Tensor) -> Tensor:
        """Places beyond the target's windows are the source's."""
        places, count = places.to(self._windows.device, non_blocking=True), len(self._windows)
        if not self.guide:
            return self._windows[places]
        own, others = (
            self._windows[places.clamp(max=count - 1)],
            self._source[(places - count).relu()],
        )
        return torch.where((places < count)[:, None, None], own, others)


def varied(windows: Tensor) -> Tensor:
    """Each turned round its ends, and perhaps negated or reversed, which keeps its spectrum.

    Anchors are few, and a network would otherwise learn their windows by heart.
    """
    count, _, length = windows.shape
    signs = (2 * torch.randint(2, (2, count, 1, 1)) - 1).to(windows.device)
    starts = torch.randint(length, (count, 1, 1)).to(windows.device)
    times = (starts + signs[0] * torch.arange(length, device=windows.device)) % length
    return signs[1] * windows.gather(2, times.expand_as(windows))


def batches(groups: Tensor, size: int) -> Iterator[Tensor]:
    """Endless batches, dealt in turn from the rows of (groups, places), each pass shuffled."""
    waiting = groups[0, :0]
    while True:
        while len(waiting) < size:
            shuffled = torch.stack([places[torch.randperm(len(places))] for places in groups], 1)
            waiting = torch.cat([waiting, shuffled.flatten()])
        yield waiting[:size]
        waiting = waiting[size:]


def balanced_batches(labels: Tensor, size: int, *, each: bool) -> Iterator[Tensor]:
    """Endless batches of row numbers with all classes equally common: in `each`, or on average."""
    members = [(labels == label).nonzero()[:, 0].cpu() for label in labels.unique()]
    longest = max(map(len, members))
    groups = torch.stack([rows[torch.arange(longest) % len(rows)] for rows in members])
    return batches(groups if each else groups.view(1, -1), size)
