"""What is said about a recording: a manifest's row, with its values in one spelling."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vibshift.core.machine import Machine
from vibshift.errors import VibshiftError
from vibshift.formats.words import folded, number_or_none
from vibshift.machines.catalogue import Catalogue
from vibshift.machines.description import describe_machine
from vibshift.recordings.cells import cell_text
from vibshift.recordings.fields import FIELDS, Fields, column_value
from vibshift.recordings.labels import class_name, spelling

_described = lru_cache(maxsize=1024, typed=True)(describe_machine)


@dataclass(frozen=True, eq=False, slots=True)
class Description(Fields):
    """A file or an array, and the manifest's columns. Values may be given as typed text."""

    source: str | os.PathLike[str] | NDArray[Any]
    """A path, or samples in memory with time on their longer axis."""
    _: KW_ONLY
    catalogue: Catalogue | None = field(default=None, repr=False)
    """The user's own bearings."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    """The manifest's other columns."""
    typed_label: str | None = field(default=None, repr=False)
    """The label in its own spelling, where that means a built-in class of another name."""
    subfolder: str | None = None
    """Where in its folder the file was found, if no manifest or pattern described it."""

    def __post_init__(self) -> None:
        is_path = isinstance(self.source, str | os.PathLike)
        object.__setattr__(self, "source", (Path if is_path else _as_samples)(self.source))  # type: ignore[arg-type]
        object.__setattr__(self, "metadata", dict(self.metadata))
        given_label = self.label
        for column in FIELDS:
            if (value := getattr(self, column)) is not None:
                object.__setattr__(self, column, column_value(column, value))
        typed = (spelling(str(one)) for one in (given_label, self.typed_label) if one)
        other = (one for one in typed if one != self.label == class_name(one))
        object.__setattr__(self, "typed_label", next(other, None))
        if self.stop is not None and self.stop <= (self.start or 0):
            raise VibshiftError(
                f"stop ({self.stop:g} s) is not after start ({self.start:g} s). "
                "Give both in seconds from the beginning of the file.",
                "stop",
            )

    @property
    def path(self) -> str:
        """What output rows show."""
        return "<array>" if isinstance(self.source, np.ndarray) else os.fspath(self.source)

    @property
    def place(self) -> str:
        """The machine and point as people read them; empty where neither is named."""
        return " / ".join(filter(None, (self.machine, self.point)))

    @property
    def point_key(self) -> str:
        """An opaque, stable key for the machine and point; empty where neither is named."""
        if not (self.machine or self.point):
            return ""
        names = f"{folded(self.machine or '')}\n{folded(self.point or '')}"
        return hashlib.sha256(names.encode(errors="surrogatepass")).hexdigest()[:16]

    def label_among(self, classes: Sequence[str]) -> str | None:
        """The label as a model of these classes spells it: its own `inner race`, say."""
        same = (name for name in classes if class_name(name) == self.label)
        names = (self.typed_label, self.label, *same)
        return next((name for name in names if name in classes), self.label)

    @property
    def condition_key(self) -> str | None:
        """The condition in the one spelling in which it compares."""
        if self.condition is None:
            return None
        number = number_or_none(self.condition)
        return folded(self.condition) if number is None else cell_text(number)

    @property
    def machine_orders(self) -> Machine:
        """What the columns say of the machine."""
        given = {name: getattr(self, name) for name, one in FIELDS.items() if one.of_machine}
        if self.catalogue:
            return describe_machine(**given, catalogue=self.catalogue)
        return _described(**given)


def _as_samples(source: object) -> NDArray[Any]:
    try:
        samples = np.asarray(source)
    except ValueError as error:
        raise VibshiftError(f"the samples are not an array: {error}") from error
    if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2):
        raise VibshiftError(
            f"an array of {samples.dtype} with shape {samples.shape} is not a recording. "
            "Give a path, or real numbers as (time,) or (channels, time)."
        )
    return samples
