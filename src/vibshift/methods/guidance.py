"""Guidance: `auto`'s verdicts on the unlabelled target give a method's classes their names.

Aligning two domains separates the target's classes, but nothing in it says which is which. A
`Guide` turns the hints into beliefs about every recording, and into the windows to train on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vibshift.core.arrays import Floats, Ints, Mask
from vibshift.core.verdicts import HEALTHY
from vibshift.methods.hints import is_anchor, with_leeway
from vibshift.methods.naming import Explanations, Spectra, shares

HEALTHY_ODDS = 7.5
"""Against any one fault, before anything is known: most of a plant is sound."""
SLIP = 0.3
"""Added to a method's probabilities, which are surer than it is right."""
KEPT_OPEN = 0.1
"""For a recording that is no anchor, the search's answer is mixed with this share of its own
weights. The search is too sure in a large domain, and the method would never differ from it."""


@dataclass(frozen=True)
class Guide:
    """What is believed of the recordings of one target domain."""

    origins: Ints
    """By window, its recording: a row of `weights`."""
    weights: Floats
    """(recordings, classes): how well each class fits `auto`'s judgement."""
    anchors: Mask
    explanations: Explanations

    @cached_property
    def first_beliefs(self) -> Floats:
        """(recordings, classes), before the method has answered."""
        return self._beliefs(self.weights)

    @property
    def upheld(self) -> Mask:
        """The anchors that the other recordings do not overrule."""
        return self.anchors & (self.first_beliefs.argmax(axis=1) == self.weights.argmax(axis=1))

    def beliefs(self, probabilities: Floats, windows: Ints | None = None) -> Floats:
        """Given also a method's answers, for all the windows or for the ones named.

        A recording has one class, so its windows' answers are pooled.
        """
        pooled = np.full_like(self.weights, 1e-6)
        np.add.at(pooled, self.origins if windows is None else self.origins[windows], probabilities)
        return self._beliefs(self.weights * (shares(pooled) + SLIP))

    def one_hot(self, beliefs: Floats) -> Floats:
        """(windows, classes). A share of a recording would make an absent class its twin."""
        return np.eye(beliefs.shape[1])[beliefs.argmax(axis=1)[self.origins]]

    def _beliefs(self, weights: Floats) -> Floats:
        chances = self.explanations.chances(weights)
        return shares(chances + KEPT_OPEN * shares(weights) * ~self.anchors[:, None])

    def balanced(self, beliefs: Floats, labels: Ints) -> Ints:
        """Places among the target's windows and then the source's, with all classes equally common.

        Every loss, and the normalisation of a domain, takes the two sides to have the same class
        shares. So the target's are evened out, and the source stands in for a class as far as the
        target holds less than one recording of it. An absent class is then not invented.
        """
        each = max(len(self.origins), len(labels)) // beliefs.shape[1] + 1
        sizes, places = np.bincount(self.origins), []
        for label, believed in enumerate(beliefs.T):
            lacking = max(0.0, 1 - believed.sum()) * (labels == label) / (labels == label).sum()
            edges = np.cumsum(np.concatenate([(believed / sizes)[self.origins], lacking]))
            places.append(np.searchsorted(edges, (np.arange(each) + 0.5) / each * edges[-1]))
        return np.concatenate(places)


def guides_for(
    domains: Mapping[str, tuple[Floats, Ints]],
    hints: Floats,
    *,
    source: tuple[Floats, Ints],
    labels: Ints,
    classes: Sequence[str],
) -> dict[str, Guide]:
    """A guide for each domain. Windows come with their origins: for a target's, rows of `hints`."""
    known, firsts = Spectra.of(*source), np.unique(source[1], return_index=True)[1]
    usual = shares(np.array([HEALTHY_ODDS if name == HEALTHY else 1.0 for name in classes]))
    weights, guides = with_leeway(hints, classes), {}
    for name, (windows, origins) in domains.items():
        used, own = np.unique(origins, return_inverse=True)
        explanations = Explanations.of(Spectra.of(windows, own), known, labels[firsts], usual)
        guides[name] = Guide(own, weights[used], is_anchor(hints[used]), explanations)
    return guides
