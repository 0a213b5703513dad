"""Naming all the recordings of a domain together, from a hint for each and from their spectra.

Two explanations of a domain compete, each in several strengths. In one, the classes are equally
common, and their spectra may differ from each other as the source's do. In the other, a recording
is of the class of the recordings that it resembles, and most are healthy. The hints decide between
them: an explanation that the anchors contradict loses its say, and one that they bear out can
overrule a single anchor.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from vibshift.core.arrays import Floats, Ints
from vibshift.dsp.windows import spread_evenly
from vibshift.methods.shallow.features import describe

DESCRIBED = 32
"""Windows behind a recording's spectrum."""
KEPT = 128
"""The likeliest namings that the search keeps. That is all of them for a few recordings."""
NEIGHBOURS = 8
LIKENESS_LOG_ODDS = np.array([0.0, 8.0, 24.0])
"""For differing from the other recordings exactly as a class does in the source. It is 0 on another
machine."""
FALLS = np.array([2.0, 4.0, 8.0])
"""A neighbour's vote falls with one of these powers of its distance."""
REACHES = np.array([0.25, 0.5, 1.0])
"""Of the distance between the source's classes: from there a recording may be of a new class."""
STRAY = 0.01
"""The chance that a recording is of a class that none of its neighbours has."""
_SCALINGS = 50


@dataclass(frozen=True)
class Spectra:
    """A row for each recording."""

    levels: Floats
    """The log shares of the power in narrow bands, which show a gear's weak lines."""

    @classmethod
    def of(cls, windows: Floats, origins: Ints) -> Self:
        groups = [np.flatnonzero(origins == origin) for origin in np.unique(origins)]
        picked = (windows[own[spread_evenly(len(own), DESCRIBED)]] for own in groups)
        return cls(np.array([describe(own, "fine spectrum").mean(axis=0) for own in picked]))

    @cached_property
    def amplitudes(self) -> Floats:
        """In wider bands. They show resonances, and noise hardly changes how they differ."""
        starts = np.arange(0, self.levels.shape[1], 3)
        return np.sqrt(np.add.reduceat(np.exp(self.levels), starts, axis=1))

    @cached_property
    def distances(self) -> Floats:
        """(recordings, recordings)"""
        products = self.amplitudes @ self.amplitudes.T
        squares = products.diagonal()
        return np.sqrt((squares[:, None] + squares - 2 * products).clip(1e-12))


@dataclass(frozen=True)
class Explanations:
    """What the spectra of one domain say of its recordings' classes, before any hint."""

    matches: Floats
    """(strengths, recordings, classes): the chances of each class, were all equally common."""
    distances: Floats
    """(recordings, recordings), in units of the usual distance between the source's classes."""
    usual_shares: Floats
    """By class: the chances of a recording that resembles no other."""

    @classmethod
    def of(cls, target: Spectra, source: Spectra, labels: Ints, usual_shares: Floats) -> Self:
        likeness = [
            _likeness(target.amplitudes, source.amplitudes, labels),
            _likeness(target.levels, source.levels, labels),
        ]
        logs = np.concatenate([LIKENESS_LOG_ODDS[:, None, None] * one for one in likeness])
        matches = np.exp(logs.clip(-50, 50))
        for _ in range(_SCALINGS):  # Sinkhorn's scaling, to equal shares
            matches = shares(matches / matches.sum(axis=1, keepdims=True))
        to_other_class = np.where(labels[:, None] == labels, np.inf, source.distances).min(axis=1)
        return cls(matches + 1e-4, target.distances / np.median(to_other_class), usual_shares)

    def chances(self, weights: Floats) -> Floats:
        """(recordings, classes): the probabilities, given each recording's own weights.

        It is a beam search. The recordings are named one by one, and each explanation gives the
        chances of the next name from those before it.
        """
        count, classes = weights.shape
        order, room = self._order(weights), -(-count // classes)
        kinds = len(self.matches), FALLS.size * REACHES.size
        even_odds = min(1, count / classes) ** 2  # a few recordings cannot hold every class
        logs = np.log(np.repeat(np.divide([even_odds, 1], kinds), kinds))[None]
        # A row of these is a naming, and `logs` has its weight under each explanation.
        names, held = np.zeros((1, 0), np.int16), np.zeros((1, classes))
        for done, place in enumerate(order):
            if_even = shares((room - held).clip(1e-9)[:, None] * self.matches[:, place])
            if_alike = self._votes(self.distances[place, order[:done]], names)
            steps = np.log(np.concatenate([if_even, if_alike], axis=1) * weights[place] + 1e-300)
            longer = (logs[..., None] + steps).transpose(0, 2, 1).reshape(-1, logs.shape[1])
            totals = np.exp(longer - longer.max()).sum(axis=1)
            kept = np.argsort(-totals, kind="stable")[:KEPT]
            rows, name = np.divmod(kept, classes)
            logs, held = longer[kept], held[rows] + np.eye(classes)[name]
            names = np.column_stack([names[rows], name.astype(np.int16)])
        by_class = [totals[kept] @ (names == name) for name in range(classes)]
        return shares(np.column_stack(by_class))[np.argsort(order)]

    def _votes(self, distances: Floats, names: Ints) -> Floats:
        """(namings, strengths, classes): the chances that the nearest named recordings give."""
        near = np.argsort(distances, kind="stable")[:NEIGHBOURS]
        votes = (distances[near] / REACHES[:, None]) ** -FALLS[:, None, None]
        voters = np.eye(len(self.usual_shares))[names[:, near]]
        counted = votes.reshape(FALLS.size * REACHES.size, -1) @ voters
        return shares(shares(counted + self.usual_shares) + STRAY)

    def _order(self, weights: Floats) -> Ints:
        """From the surest recording, always to the one that is nearest to any before it."""
        order = [int(shares(weights).max(axis=1).argmax())]
        nearest, left = np.full(len(weights), np.inf), np.ones(len(weights), bool)
        while len(order) < len(weights):
            left[order[-1]] = False
            nearest = np.minimum(nearest, self.distances[order[-1]])
            order.append(int(np.where(left, nearest, np.inf).argmin()))
        return np.array(order)


def _likeness(target: Floats, source: Floats, labels: Ints) -> Floats:
    """(recordings, classes): how far each differs from its domain's mean as a class does from its.

    What the sensor and the working condition add to every recording drops out.
    """
    means = np.array([source[labels == label].mean(axis=0) for label in np.unique(labels)])
    ours, theirs = (side - side.mean(axis=0) for side in (target, means))
    sizes = np.square(ours).sum(axis=1).mean() * np.square(theirs).sum(axis=1).mean()
    return ours @ theirs.T / np.sqrt(sizes + 1e-12)


def shares(weights: Floats) -> Floats:
    """Scaled to sum to 1 along the last axis."""
    return weights / weights.sum(axis=-1, keepdims=True).clip(1e-300)
