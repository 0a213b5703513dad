"""The papers' figures, from the outcomes of one part."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

from vibshift.bench.report.summary import ACCURACY, AXES, Row, along, by_entry, by_task, mean
from vibshift.bench.suite import Part
from vibshift.reports.plots import GREY, PALETTE, SYMBOLS, Figure, figure, plain

_MEASURES = {
    ACCURACY: ("Test windows right, %", 100, 1),
    "mmd": ("MMD", 1, 2**0.5),
    "a_distance": ("A-distance", 1, 2),
}
"""The axis's label, the factor to its unit, and the largest value before that factor."""
_PATTERNS = ("", "/", ".")


def figures(part: Part, rows: list[Row]) -> list[Figure]:
    if not (rows := [row for row in rows if row[1].status == "ok"]) or not part.tasks[0].windows:
        return []
    distance = part.tasks[0].windows.distance
    if len(part.sweep) == 2:
        return [one for name, own in by_entry(rows).items() for one in _grids(part, name, own)]
    if part.sweep:
        measures = [ACCURACY, "mmd"] if distance == "mmd" else [ACCURACY]
        entries = by_entry(rows).items()
        return [_curves(part, name, own, m) for name, own in entries for m in measures]
    bars = [_bars(rows, measure) for measure in (ACCURACY, distance) if measure]
    return [*bars, *_scatters(rows), *_maps(rows)]


def _values(groups: Sequence[Sequence[Row]], measure: str, colour: str = GREY) -> dict[str, Any]:
    """A trace's heights, and its error bars: the spread over seeds, within the measure's range."""
    (_, scale, most), means = _MEASURES[measure], [mean(rows, measure) for rows in groups]
    above = [one and scale * min(one.spread or 0, most - one.value) for one in means]
    below = [one and scale * min(one.spread or 0, one.value) for one in means]
    return {
        "y": [one and round(one.value * scale, 3) for one in means],
        "error_y": {
            "visible": any(below),
            "array": above,
            "arrayminus": below,
            "thickness": 1,
            "width": 2,
            "color": colour,
        },
    }


def _bars(rows: list[Row], measure: str) -> Figure:
    traces = [
        {
            "type": "bar",
            "name": plain(name),
            "x": [plain(task) for task in by_task(own)],
            "marker": {
                "color": PALETTE[place % len(PALETTE)],
                "pattern": {"shape": _PATTERNS[place // len(PALETTE) % len(_PATTERNS)]},
            },
            **_values(list(by_task(own).values()), measure),
        }
        for place, (name, own) in enumerate(by_entry(rows).items())
    ]
    label = _MEASURES[measure][0]
    title = label if measure == ACCURACY else f"{label} between the domains' features"
    axis = {"type": "category"}
    return figure(traces, title, "", label, height=340, showlegend=True, xaxis=axis, meta="wide")


def _curves(part: Part, name: str, rows: list[Row], measure: str) -> Figure:
    (axis,) = part.sweep
    traces = [
        {
            "name": plain(task),
            "mode": "lines+markers",
            "x": list(along(own, axis)),
            "marker": {"symbol": symbol, "color": colour},
            **_values(list(along(own, axis).values()), measure, colour),
        }
        for (task, own), symbol, colour in zip(
            by_task(rows).items(), cycle(SYMBOLS), cycle(PALETTE)
        )
    ]
    label = _MEASURES[measure][0]
    return figure(traces, name, AXES.get(axis, axis), label, height=380, showlegend=True)


def _grids(part: Part, name: str, rows: list[Row]) -> Iterator[Figure]:
    down, across = part.sweep
    points = [
        (f"{y:g}", f"{x:g}", [100 * outcome.measures[ACCURACY] for _, outcome in at])
        for y, line in along(rows, down).items()
        for x, at in along(line, across).items()
    ]
    means = [sum(scores) / len(scores) for _, _, scores in points]
    variances = [
        sum((score - centre) ** 2 for score in scores) / len(scores)
        for centre, (_, _, scores) in zip(means, points, strict=True)
    ]
    for title, z in (("mean, %", means), ("variance over tasks and seeds, %²", variances)):
        y, x, _ = zip(*points, strict=True)
        trace = {"type": "heatmap", "x": x, "y": y, "z": z, "colorscale": "Viridis"}
        labels, axis = (AXES.get(across, across), AXES.get(down, down)), {"type": "category"}
        yield figure([trace], f"{name}: {title}", *labels, height=340, xaxis=axis, yaxis=axis)


def _scatters(rows: list[Row]) -> Iterator[Figure]:
    for cell, outcome in rows:
        points = outcome.measures.get("scatter", [])
        classes = sorted({label for _, label, _, _ in points})
        traces = [
            {
                "name": plain(label),
                "mode": "markers",
                "legendgroup": plain(label),
                "showlegend": domain == "source",
                "x": [x for *kind, x, _ in points if kind == [domain, label]],
                "y": [y for *kind, _, y in points if kind == [domain, label]],
                "marker": {"color": colour, "symbol": symbol, "size": 6},
            }
            for domain, symbol in (("source", "circle-open"), ("target", "x"))
            for label, colour in zip(classes, cycle(PALETTE))
        ]
        if traces:
            title = f"{cell.entry.name} on {cell.task.name}, by t-SNE: source ○, target ×"  # noqa: RUF001
            bare = {"showticklabels": False, "ticks": ""}
            yield figure(traces, title, "", "", height=320, xaxis=bare, yaxis=bare)


def _maps(rows: list[Row]) -> Iterator[Figure]:
    """Those of the last network in the table, one class above the other."""
    for cell, outcome in [row for row in rows if row[1].measures.get("maps")][-1:]:
        lines = [
            (plain(label), step, values)
            for label, steps in outcome.measures["maps"].items()
            for step, values in enumerate(steps, 1)
        ]
        labels, steps, z = zip(*lines, strict=True)
        trace = {"type": "heatmap", "y": [labels, steps], "z": z, "colorscale": "Viridis"}
        title = f"{cell.entry.name} on {cell.task.name}: the target's last feature maps, by class"
        height = 100 + 13 * len(lines)
        yield figure([trace], title, "Channel", "Class and time step", height=height, meta="wide")
