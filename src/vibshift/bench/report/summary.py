"""Means over tasks, with their spread over seeds, as the tables of a part."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import TypeAlias, TypeVar

from vibshift.bench.plan import Cell
from vibshift.bench.runner import Run
from vibshift.bench.suite import Part
from vibshift.bench.trial import Outcome

Row: TypeAlias = tuple[Cell, Outcome]
Key = TypeVar("Key", bound=Hashable)

ACCURACY = "window_accuracy"
BY_RECORDING = {
    "right": "Right",
    "wrong": "Wrong",
    "false_alarms": "False alarms",
    "missed": "Missed",
    ACCURACY: "Windows",
}
AXES = {"mmd_weight": "g", "sparsity_weight": "b", "batch_size": "batch size", "snr_db": "SNR, dB"}
PUBLISHED = "  published"
MOST_COLUMNS = 6
"""Tasks that a part's main table shows one by one."""


@dataclass(frozen=True)
class Mean:
    value: float
    spread: float | None
    """The standard deviation over seeds, where there are several."""


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""


def grouped(rows: Iterable[Row], key: Callable[[Cell], Key]) -> dict[Key, list[Row]]:
    groups: dict[Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row[0]), []).append(row)
    return groups


def by_part(run: Run) -> list[tuple[Part, list[Row]]]:
    groups = grouped(run.rows, lambda cell: cell.part.name)
    return [(part, groups[part.name]) for part in run.suite.parts]


def by_entry(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return grouped(rows, lambda cell: cell.entry.name)


def by_task(rows: Iterable[Row]) -> dict[str, list[Row]]:
    return grouped(rows, lambda cell: cell.task.name)


def mean(rows: Iterable[Row], measure: str) -> Mean | None:
    """Each seed's mean over the tasks that have the measure, and then the mean of those."""
    scored = (row for row in rows if row[1].measures.get(measure) is not None)
    seeds = grouped(scored, lambda cell: cell.fit.seed).values()
    each = [fmean(outcome.measures[measure] for _, outcome in own) for own in seeds]
    return Mean(fmean(each), stdev(each) if each[1:] else None) if each else None


def shown(rows: Sequence[Row], measure: str) -> str:
    """A table's cell, in percent. A failure is never a score, and never hidden by one."""
    statuses = {outcome.status for _, outcome in rows}
    if not (found := mean(rows, measure)):
        return "failed" if "failed" in statuses else "-" if "ok" in statuses else "skipped"
    digits = 2 if rows[0][0].task.windows else 1
    spread = "" if found.spread is None else f" ± {100 * found.spread:.{digits}f}"
    return f"{100 * found.value:.{digits}f}{spread}{' (some failed)' * ('failed' in statuses)}"


def tables(part: Part, rows: list[Row]) -> list[Table]:
    """The part's main tables."""
    if len(part.sweep) == 2:
        return [_grid(part, name, own) for name, own in by_entry(rows).items()]
    if part.sweep:
        return [_sweep(part, rows)]
    return [_accuracies(part, rows) if part.tasks[0].windows else _verdicts(rows)]


def task_tables(part: Part, rows: list[Row]) -> list[Table]:
    """A row for each task, where the main table has only means."""
    on_windows = part.tasks[0].windows
    if len(part.sweep) == 2:
        return [
            _grid(part, f"{name} on {task}", of_task)
            for name, own in by_entry(rows).items()
            for task, of_task in by_task(own).items()
        ]
    if part.sweep or (on_windows and len(part.tasks) <= MOST_COLUMNS):
        return []
    measures = {ACCURACY: "Windows"} if on_windows else {"right": "Right", "wrong": "Wrong"}
    return [
        Table(
            ["Task", *by_entry(rows)],
            [
                [task, *(shown(own, measure) for own in by_entry(of_task).values())]
                for task, of_task in by_task(rows).items()
            ],
            f"{title}, %, by task",
        )
        for measure, title in measures.items()
    ]


def _coverage(rows: Sequence[Row]) -> str:
    done = len(by_task(row for row in rows if row[1].status == "ok"))
    return f"{done} of {len(by_task(rows))}"


def _verdicts(rows: list[Row]) -> Table:
    lines = [
        [name, *(shown(own, measure) for measure in BY_RECORDING), _coverage(own)]
        for name, own in by_entry(rows).items()
    ]
    return Table(["Method", *BY_RECORDING.values(), "Tasks"], lines, "Means over targets, %")


def _accuracies(part: Part, rows: list[Row]) -> Table:
    tasks = list(by_task(rows)) if len(part.tasks) <= MOST_COLUMNS else []
    lines = []
    for name, own in by_entry(rows).items():
        each = [shown(by_task(own)[task], ACCURACY) for task in tasks]
        lines.append([name, *each, shown(own, ACCURACY), _coverage(own)])
        if figures := part.published.get(name):
            each = [figures.get(column, "") for column in (*tasks, "mean")]
            lines.append([PUBLISHED, *each, ""])
    for name, figure in part.cited.items():
        lines.append([f"{PUBLISHED}: {name}", *[""] * len(tasks), f"{figure:.2f}", ""])
    return Table(["Method", *tasks, "Mean", "Tasks"], lines, "Test windows right, %")


def _sweep(part: Part, rows: list[Row]) -> Table:
    """Each task under the mean, in which one that scores by chance would drown the others."""
    ((axis, values),) = part.sweep.items()

    def line(name: str, own: list[Row], coverage: str = "") -> list[str]:
        return [name, *(shown(at, ACCURACY) for at in along(own, axis).values()), coverage]

    lines = []
    for name, own in by_entry(rows).items():
        lines.append(line(name, own, _coverage(own)))
        lines += [line(f"  {task}", of_task) for task, of_task in by_task(own).items()]
    title = f"Test windows right, %, by {AXES.get(axis, axis)}"
    return Table(["Method", *(f"{value:g}" for value in values), "Tasks"], lines, title)


def along(rows: Iterable[Row], axis: str) -> dict[float, list[Row]]:
    return grouped(rows, lambda cell: cell.point[axis])


def _grid(part: Part, name: str, rows: list[Row]) -> Table:
    down, across = part.sweep
    grid = {value: list(along(own, across).values()) for value, own in along(rows, down).items()}
    means = {(y, x): mean(at, ACCURACY) for y, line in grid.items() for x, at in enumerate(line)}
    scores = {place: found.value for place, found in means.items() if found}
    best = {place for place, score in scores.items() if score == max(scores.values())}
    lines = [
        [f"{y:g}", *("* " * ((y, x) in best) + shown(at, ACCURACY) for x, at in enumerate(line))]
        for y, line in grid.items()
    ]
    corner = f"{AXES.get(down, down)} \\ {AXES.get(across, across)}"
    title = (
        f"{name}: test windows right, %, over {_coverage(rows)} tasks. "
        "* The best cell is chosen on the test set, and so is no result."
    )
    return Table([corner, *(f"{value:g}" for value in part.sweep[across])], lines, title)


def scope(run: Run) -> str:
    """How the run differs from the whole suite, if it does."""
    choice = run.choice
    changes = {
        "methods": ", ".join(choice.methods),
        "tasks": ", ".join(choice.tasks),
        "seeds": choice.seeds,
        "settings": ", ".join(f"{name}={value}" for name, value in choice.settings.items()),
    }
    changed = "; ".join(f"{name}: {value}" for name, value in changes.items() if value)
    quick = (
        "Quick run: few tasks, the ends of each sweep, and short training. "
        "Its figures are not the suite's. "
    )
    cut = f"Not the suite as defined ({changed})."
    return (quick * choice.quick + cut * bool(changed)).strip()


def troubles(run: Run) -> dict[tuple[str, str], list[str]]:
    """By status and reason, the tasks and methods that have no score."""
    found: dict[tuple[str, str], dict[str, None]] = {}
    for cell, outcome in run.rows:
        if outcome.status != "ok":
            who = f" with {cell.entry.name}" * (outcome.status == "failed")
            found.setdefault((outcome.status, outcome.reason), {})[cell.task.name + who] = None
    return {key: list(names) for key, names in found.items()}
