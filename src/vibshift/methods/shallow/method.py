"""The base of the shallow methods: features, then a fitted pipeline for each point."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from scipy.special import softmax

from vibshift.core.arrays import Floats, Ints
from vibshift.core.learning import Account, State
from vibshift.methods.guidance import Guide
from vibshift.methods.shallow import steps
from vibshift.methods.shallow.classifiers import fit_discriminant, self_train
from vibshift.methods.shallow.features import Features, describe
from vibshift.methods.shallow.steps import Step
from vibshift.methods.windowed import W, WindowMethod, WindowTask

GUIDED_HOLDS = (0.3, 0.1, 0.01)
"""The source's weight by round. At the end it only keeps the classes that the target lacks."""
SHRINKAGE = 0.01


class Pipeline(TypedDict):
    embedding: list[Step]
    classifier: list[Step]


@dataclass(frozen=True)
class Source:
    """The labelled windows' features, with the seed and a place for what the fit chose."""

    rows: Floats
    labels: Ints
    seed: int
    account: Account

    @property
    def one_hot(self) -> Floats:
        """The labels as (windows, classes)."""
        return np.eye(self.labels.max() + 1)[self.labels]


class FeatureMethod(WindowMethod[W]):
    """A subclass gives `train`, and if it adapts, `adapt`."""

    @property
    def features(self) -> Features:
        return getattr(self.settings, "features", "statistics")

    @abstractmethod
    def train(self, source: Source) -> Pipeline:
        """The pipeline for points that the method has not seen."""

    def adapt(self, source: Source, target: Floats) -> Pipeline:
        """The pipeline for one point's features. It is called after `train`."""
        return self.unadapted

    def learn(self, task: WindowTask) -> Account:
        source = Source(describe(task.source, self.features), task.labels, task.seed, Account())
        self.unadapted, self.adapted = self.train(source), {}
        for done, (point, windows) in enumerate(task.targets.items(), 1):
            rows, guide = describe(windows, self.features), task.guides.get(point)
            self.adapted[point] = (
                self._adapt_guided(source, rows, guide) if guide else self.adapt(source, rows)
            )
            task.progress("Adapting", done, len(task.targets))
        return source.account

    def _adapt_guided(self, source: Source, target: Floats, guide: Guide) -> Pipeline:
        """The method's own embedding, and on it a discriminant that has learnt the names."""
        even = np.vstack([target, source.rows])[guide.balanced(guide.first_beliefs, source.labels)]
        embedding = self.adapt(source, even)["embedding"]
        ours = steps.apply(self._for_source(embedding), source.rows)
        scaling = steps.scaling(ours, each=False)
        ours, theirs = steps.apply([scaling], ours), steps.apply([*embedding, scaling], target)
        named = guide.one_hot(guide.first_beliefs)
        first = fit_discriminant(
            np.vstack([ours, theirs]), np.vstack([source.one_hot, named]), shrinkage=SHRINKAGE
        )
        linear = self_train(
            ours,
            source.one_hot,
            theirs,
            first,
            guess=lambda logits: guide.one_hot(guide.beliefs(softmax(logits, axis=1))),
            holds=GUIDED_HOLDS,
            shrinkage=SHRINKAGE,
        )
        return Pipeline(embedding=embedding, classifier=[scaling, linear, {"kind": "softmax"}])

    def _for_source(self, embedding: list[Step]) -> list[Step]:
        """Only the first step, the scaling, differs between the domains."""
        return self.unadapted["embedding"][:1] + embedding[1:]

    def embed(self, windows: Floats, point: str | None, *, as_source: bool = False) -> Floats:
        embedding = self._pipeline(point)["embedding"]
        rows = describe(windows, self.features)
        return steps.apply(self._for_source(embedding) if as_source else embedding, rows)

    def classify(self, features: Floats, point: str | None) -> Floats:
        return steps.apply(self._pipeline(point)["classifier"], features)

    def _pipeline(self, point: str | None) -> Pipeline:
        return self.unadapted if point is None else self.adapted.get(point, self.unadapted)

    def learnt(self) -> State:
        return {"unadapted": self.unadapted, "adapted": self.adapted}

    def relearn(self, state: State) -> None:
        self.unadapted, self.adapted = state["unadapted"], state["adapted"]
