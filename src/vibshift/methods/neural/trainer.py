"""The one training loop: cross-entropy on the source plus lambda times a loss (eq. 16-18)."""

import inspect
import math
from collections.abc import Callable, Sequence
from itertools import cycle

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from vibshift.core.learning import Progress
from vibshift.methods.neural.adam import Adam
from vibshift.methods.neural.devices import has_bfloat16
from vibshift.methods.neural.feeds import TargetFeed, balanced_batches
from vibshift.methods.neural.networks import Network
from vibshift.methods.neural.replay import Replayed
from vibshift.methods.training import require_finite
from vibshift.methods.windowed import Guidable, WindowSettings

WARM_UP = "share of the steps that train on the source alone first, unless the fit is guided"
CHECK_EVERY = 25
"""Steps between looks at the loss, each of which waits for a GPU."""
TERMS = ("total", "source", "alignment", "anchors")
PUBLISHED_PACE, GUIDED_PACE = (400, 0.001), (250, 0.005)
"""Steps, and the first rate. The paper goes slowly, so that the target's classes find their names
in time. A guided fit has the names from the start."""


class TrainingSettings(Guidable, WindowSettings):
    steps: int | None = Field(
        None, ge=1, description="training steps (e_max): 400, or up to 250 in a guided fit"
    )
    batch_size: int = Field(32, ge=2, description="windows from each domain in a step")
    learning_rate: float | None = Field(
        None, gt=0, description="first rate of the convolutions: 0.001, or 0.005 in a guided fit"
    )
    classifier_rate: float = Field(0.01, gt=0, description="first rate of the classifier")
    weight: float = Field(1.0, ge=0, description="what lambda, the loss's weight, rises to")
    warm_up: float = Field(0.0, ge=0, lt=1, description=WARM_UP)
    bfloat16: bool = Field(True, description="convolve in bfloat16 where the processor has it")


def loss_weight(progress: float) -> float:
    """Lambda of eq. 17."""
    return 2 / (1 + math.exp(-10 * progress)) - 1


def rate_decay(progress: float) -> float:
    """Eq. 18, over the first rate."""
    return (1 + 10 * progress) ** -0.75


def train(
    network: Network,
    loss: nn.Module | None,
    *,
    source: Tensor,
    labels: Tensor,
    targets: Sequence[TargetFeed],
    settings: TrainingSettings,
    progress: Progress,
    replay: bool = False,
) -> dict[str, list[float]]:
    """Train in place, and give the loss's `TERMS` by step, less those that it does not have.

    The targets take turns, so that each is aligned as a domain of its own. With `replay`, a GPU
    repeats the kernels of an early step without running Python again.

    Once a guided network answers for the target as is believed, it trains for as long again,
    while its rate falls to 0.
    """
    device, guided = source.device, any(feed.guide for feed in targets)
    steps, rate = GUIDED_PACE if guided else PUBLISHED_PACE
    steps, rate = settings.steps or steps, settings.learning_rate or rate
    replay = replay and device.type == "cuda"
    halved = settings.bfloat16 and network.takes_bfloat16 and has_bfloat16(device)
    precision = torch.bfloat16 if halved else source.dtype
    own = list(loss.parameters()) if loss is not None else []
    body = Adam([*network.body.parameters(), *own], rate, replay=replay)
    head = Adam(list(network.classifier.parameters()), settings.classifier_rate, replay=replay)
    wants_progress = loss is not None and "progress" in inspect.signature(loss.forward).parameters
    zero = torch.zeros((), device=device)

    def descend(total: Tensor, *terms: Tensor) -> Tensor:
        total.backward()
        body.step()
        head.step()
        return torch.stack([total, *terms]).detach()

    def on_source(windows: Tensor, known: Tensor) -> tuple[Tensor, ...]:
        (features,) = network.features([windows.to(precision)])
        error = functional.cross_entropy(network.classifier(features), known)
        return (descend(error, error, zero, zero),)

    def on_both(
        windows: Tensor, known: Tensor, weight: Tensor, target: Tensor, allowed: Tensor
    ) -> tuple[Tensor, ...]:
        features = network.features([windows.to(precision), target.to(precision)])
        logits = [network.classifier(side) for side in features]
        error, gap, astray = functional.cross_entropy(logits[0], known), zero, zero
        if loss is not None:
            asked = {"progress": step / steps} if wants_progress else {}
            gap = loss(features[0], logits[0], known, features[1], logits[1], **asked)
        logs = logits[1].log_softmax(dim=1)
        if guided:  # the cross-entropy of an anchor, and nothing where any class is allowed
            astray = -(logs + allowed.log()).logsumexp(dim=1).mean()
        return descend(error + weight * gap + astray, error, gap, astray), logs.detach().exp()

    kinds: list[Callable[..., tuple[Tensor, ...]]] = [on_source, on_both]
    alone, adapting = (Replayed(kind, device) if replay else kind for kind in kinds)
    source_batches = balanced_batches(labels, settings.batch_size, each=guided)
    turns = cycle(targets)
    last_alone = 0 if guided else steps if loss is None else settings.warm_up * steps
    history = torch.zeros(steps, len(TERMS), device=device)

    end = steps
    network.train()
    for step in range(1, steps + 1):
        cooling = min(1, 2 * (1 - (step - 1) / end)) if guided else 1
        for optimiser in (body, head):
            optimiser.scale_rate(cooling * rate_decay((step - 1) / steps))
        picked = next(source_batches).to(device, non_blocking=True)
        if step > last_alone:
            weight = torch.tensor(settings.weight * loss_weight(step / steps), dtype=source.dtype)
            feed = next(turns)
            history[step - 1], answers = adapting(
                source[picked], labels[picked], weight, *feed.batch()
            )
            feed.hear(answers)
        else:
            (history[step - 1],) = alone(source[picked], labels[picked])
        progress("Training", step, end)
        if step % CHECK_EVERY == 0 or step == end:
            require_finite(history[:step, 0].mean().item(), step)
            for feed in targets:
                feed.reconsider()
            if guided and all(feed.settled for feed in targets):
                end = min(end, 2 * step)
        if step == end:
            break
    had = (True, True, loss is not None, guided)
    by_term = zip(TERMS, history[:step].T.tolist(), had, strict=True)
    return {term: values for term, values, kept in by_term if kept}
