"""The protocols that score single windows: both papers' and UDTL's."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from vibshift.bench import probes
from vibshift.bench.corpus import Corpus, Item, at_rate, digest_of
from vibshift.bench.cutting import Cutter
from vibshift.bench.fits import Fit
from vibshift.bench.suite import Transfer, Windows
from vibshift.core.arrays import Floats
from vibshift.core.findings import BEARING_FAULTS
from vibshift.core.learning import Task
from vibshift.core.verdicts import HEALTHY
from vibshift.errors import VibshiftError
from vibshift.methods.framing import Framing
from vibshift.methods.guidance import guides_for
from vibshift.methods.hints import can_guide, is_anchor
from vibshift.methods.second_opinion import SecondOpinion
from vibshift.methods.speeds import distinct_speeds
from vibshift.methods.windowed import WindowMethod, WindowTask


def score_windows(fit: Fit, corpus: Corpus, device: str) -> dict[str, Any]:
    """Train on the training windows of both sides, and score the target's test windows."""
    task, protocol = fit.task, cast(Windows, fit.task.windows)
    method = cast(WindowMethod[Any], fit.create(device))
    sources, targets, _ = fit.sides(corpus)
    known = _in_usual_order(sources)
    classes = list(dict.fromkeys([*known, *_in_usual_order(targets)]))
    ours, theirs = (
        sorted(
            ((classes.index(item.label), at_rate(corpus.read(item), rate)) for item in items),
            key=lambda pair: digest_of(pair[1]),
        )
        for items, rate in ((sources, None), (targets, task.target_rate_hz))
    )
    if len(known) < 2:
        raise VibshiftError("the source needs two classes or more. Widen its filter.")
    if len({len(signal.samples) for _, signal in ours + theirs}) > 1:
        raise VibshiftError("the recordings differ in their number of channels. Name the channels.")
    rate = method.settings.sample_rate or min(s.sample_rate_hz for _, s in ours + theirs)
    length = round(protocol.seconds * rate) if protocol.seconds else protocol.samples
    rpms = [signal.machine.rpm for _, signal in theirs]
    speeds = distinct_speeds(rpms, fewest=len(known)) if method.splits_speeds else []

    cutter = Cutter(protocol, Framing(rate, length), np.random.default_rng(fit.seed))
    source, source_test = cutter.split(ours, task.beta)
    theirs_cutter = replace(cutter, speeds=speeds, snr_db=task.snr_db)
    target, test = theirs_cutter.split(theirs, task.alpha)
    domains, guides = target.by_domain() if fit.adapt and method.adapts else {}, {}
    if domains and method.guided:
        # Each side is one point, whatever its recordings' names.
        heard = [
            [replace(own.heard(signal), point=point) for _, signal in side]
            for own, side, point in ((cutter, ours, "1"), (theirs_cutter, theirs, "2"))
        ]
        asked = Task(tuple(known), heard[0], [label for label, _ in ours], heard[1])
        draws = [fit.seed, *digest_of(ours[0][1]), *digest_of(theirs[0][1])]  # each task's own
        hints = _spoilt(cast(Floats, SecondOpinion.fit(asked, guide=True)[1]), task, draws)
        if can_guide(hints):
            learnt = source.windows, source.origins
            guides = guides_for(domains, hints, source=learnt, labels=source.labels, classes=known)
    unlabelled = {name: windows for name, (windows, _) in domains.items()}
    account = method.learn(
        WindowTask(source.windows, source.labels, len(known), unlabelled, fit.seed, guides=guides)
    )

    embedded = {name: method.embed(own, name) for name, (own, _) in test.by_domain().items()}
    probabilities = np.vstack([method.classify(own, name) for name, own in embedded.items()])
    if not np.isfinite(probabilities).all():
        raise VibshiftError("the method's probabilities are not finite.")
    measures: dict[str, Any] = {
        "classes": len(known),
        "windows": len(test.labels),
        "window_accuracy": float(np.mean(probabilities.argmax(axis=1) == test.labels)),
        "steps": len(account.history.get("total", ())) or None,
        "anchored": float(is_anchor(hints).mean()) if guides else None,
    }
    # Features that were adapted speed by speed lie in spaces of their own, and are not probed.
    if len(embedded) == 1 and (protocol.distance or fit.pictured):
        ((domain, own),) = embedded.items()
        features = method.embed(source_test.windows, domain, as_source=True), own
        if protocol.distance:
            measures[protocol.distance] = probes.DISTANCES[protocol.distance](*features)
        if fit.pictured:
            names = [[classes[label] for label in side.labels] for side in (source_test, test)]
            measures["scatter"] = probes.scatter(features, names)
            measures["maps"] = probes.feature_maps(method, domain, test.windows, names[1])
    return measures


def _spoilt(hints: Floats, task: Transfer, seed: list[int]) -> Floats:
    """With the task's shares of the anchors withheld and wrong, drawn without the labels.

    Every recording stays in the protocol, even one that a fit would leave out.
    """
    generator, classes = np.random.default_rng(seed), hints.shape[1]
    hints = np.where(hints.any(axis=1, keepdims=True), hints, 1.0)
    anchors = generator.permutation(np.flatnonzero(is_anchor(hints)))
    # A fraction of a recording is a chance of one, so that the share holds over seeds.
    withheld, wrong = (
        int(s * len(anchors) + generator.random()) for s in (task.withheld, task.wrong)
    )
    hints[anchors[:withheld]] = 1
    for place in anchors[withheld : withheld + wrong]:
        hints[place] = np.roll(hints[place], generator.integers(1, classes))
    return hints


def _in_usual_order(items: list[Item]) -> list[str]:
    found = sorted({item.label for item in items})
    return list(dict.fromkeys([*(n for n in (HEALTHY, *BEARING_FAULTS) if n in found), *found]))
