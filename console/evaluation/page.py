"""The report as one HTML file, which loads nothing and has no script."""

from pathlib import Path
from typing import NamedTuple

from ...protocol.text import one_line
from ..web.rendering import environment
from . import views
from .comparisons import MEASURES, Comparison, Measure
from .records import ARMS, Arm
from .summary import Report

LEFT, RIGHT, ROW = 130, 420, 24


class Row(NamedTuple):
    label: str
    task: str
    means: dict[Arm, float]  # Each as its place on the axis.
    runs: list[tuple[Arm, float]]


class Plot(NamedTuple):
    rows: list[Row]
    ticks: list[tuple[float, str]]
    zero: float  # The rest is on the axis of the difference.
    difference: float
    interval: list[float]


def _plot(report: Report, comparison: Comparison, measure: Measure) -> Plot | None:
    """None if there is nothing to see."""
    values = [(run, measure.of(run) or 0) for run in report.runs]
    if comparison.difference is None or not (top := max(value for _, value in values)):
        return None

    def place(value: float, low: float = 0, high: float = top) -> float:
        return round(LEFT + (RIGHT - LEFT) * (value - low) / (high - low), 1)

    rows = [
        Row(
            one_line(task, 18 if task.isascii() else 10),
            task,
            {arm: place(mean) for arm, mean in means.items()},
            [(run.arm, place(value)) for run, value in values if run.task == task],
        )
        for task, means in comparison.by_task.items()
    ]
    ends = comparison.interval or ()
    reach = max(map(abs, (comparison.difference, *ends))) or 1
    return Plot(
        rows,
        [(place(tick), views.figure(tick)) for tick in (0, top / 2, top)],
        place(0, -reach, reach),
        place(comparison.difference, -reach, reach),
        [place(end, -reach, reach) for end in ends],
    )


def render(report: Report) -> str:
    template = Path(__file__).with_name("report.html").read_text("utf-8")
    plots = {name: _plot(report, each, MEASURES[name]) for name, each in report.comparisons.items()}
    geometry = {"LEFT": LEFT, "RIGHT": RIGHT, "ROW": ROW}
    return (
        environment()
        .from_string(template)
        .render(report=report, plots=plots, views=views, measures=MEASURES, arms=ARMS, **geometry)
    )
