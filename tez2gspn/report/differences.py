"""Two runs of a job side by side, and the causes of the difference in their times."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from rich.console import RenderableType

from tez2gspn.hadoop import properties
from tez2gspn.report import figures
from tez2gspn.report.causes import Cause, both
from tez2gspn.report.notebook import html_table
from tez2gspn.report.tables import line, table
from tez2gspn.studies.advice import differences as kinds
from tez2gspn.studies.advice.subject import Subject, seconds_of, spelt

CAUSE_HEADINGS = "Cause", "Adds", "What differs"
VERTEX_HEADINGS = "Vertex", "Tasks", "Mean task", "Runs for", "Input"


class VertexRun(NamedTuple):
    """What a vertex did in one run. A task's time leaves out its wait for input."""

    tasks: int
    task_seconds: float
    start: float
    end: float
    input_bytes: float | None


@dataclass(frozen=True, repr=False)
class Comparison:
    """Why a `new` run took another time than an `old` one. Both are measured seconds.

    `causes` are largest first, and add up to the difference with what is `unexplained`. The runs
    are `alike` if nothing that matters changed, and the times differ as runs do by chance.
    """

    old: float
    new: float
    alike: bool
    causes: tuple[Cause, ...]
    warnings: tuple[str, ...]
    _subjects: tuple[Subject, Subject] = field(compare=False)

    @property
    def difference(self) -> float:
        return self.new - self.old

    @property
    def unexplained(self) -> float:
        return self.difference - sum(cause.seconds for cause in self.causes)

    @property
    def settings(self) -> dict[str, tuple[float | None, float | None]]:
        """The logged settings that differ, old and new. None is one that was not logged."""
        old, new = (subject.runs[0].run.settings for subject in self._subjects)
        keys = dict.fromkeys([*old, *new]) if old and new else {}
        return {key: (old.get(key), new.get(key)) for key in keys if old.get(key) != new.get(key)}

    @property
    def vertices(self) -> dict[str, tuple[VertexRun, VertexRun]]:
        old, new = self._subjects
        return {name: (_ran(old, name), _ran(new, name)) for name in old.job.vertex}

    @property
    def answer(self) -> str:
        unit = figures.time_unit(self.old)
        old, new = unit.plain(self.old), unit.plain(self.new)
        if self.alike:
            return f"The runs are alike: {old} and {new} differ no more than two runs do by chance."
        if abs(self.difference) < _ABOUT_EQUAL * self.old and len(self.causes) > 1:
            names = " and ".join(_WORDS.get(cause.kind, cause.kind) for cause in self.causes[:2])
            return f"The runs took {old} and {new}, but only because causes cancel: {names}."
        share = f"{100 * abs(self.difference) / self.old:.0f} %"
        way = "more" if self.new > self.old else "less"
        text = f"The new run took {new}, {share} {way} than the old one's {old}."
        main = next((c for c in self.causes if c.seconds * self.difference > 0), None)
        if not main or abs(main.seconds) < self.unexplained * np.sign(self.difference):
            return f"{text} The logs do not explain most of that."
        where = f" in {next(iter(main.vertices))}" if main.vertices else ""
        effect = f"{'adds' if main.seconds > 0 else 'saves'} {unit.plain(abs(main.seconds), 2)}"
        return (
            f"{text} The main cause is {_WORDS.get(main.kind, main.kind)}{where}, which {effect}."
        )

    def rows(self) -> list[dict[str, Any]]:
        """A row for each cause and one for the rest, as `pandas.DataFrame` takes them."""
        rows = [{"cause": c.kind, "seconds": c.seconds, "text": c.text} for c in self.causes]
        return [*rows, {"cause": "unexplained", "seconds": self.unexplained, "text": ""}]

    def record(self) -> dict[str, Any]:
        """What `compare --json` prints."""
        sides = {
            side: {
                "log": str(subject.loaded.path),
                "dag": subject.runs[0].run.id,
                "measured": subject.runs[0].run.seconds,
                "predicted": seconds_of(subject.result),
            }
            for side, subject in zip(_SIDES, self._subjects, strict=True)
        }
        return sides | {
            "difference": self.difference,
            "alike": self.alike,
            "causes": [asdict(cause) for cause in self.causes],
            "unexplained": self.unexplained,
            "vertices": {
                name: {side: run._asdict() for side, run in zip(_SIDES, pair, strict=True)}
                for name, pair in self.vertices.items()
            },
            "settings": {
                key: dict(zip(_SIDES, pair, strict=True)) for key, pair in self.settings.items()
            },
            "answer": self.answer,
            "warnings": self.warnings,
        }

    def __repr__(self) -> str:
        return f"<Comparison: {self.answer}>"

    def _repr_html_(self) -> str:
        return html_table(self.answer, CAUSE_HEADINGS, cause_cells(self))


_ABOUT_EQUAL = 0.02
_SIDES = "old", "new"
_WORDS = {
    kinds.CONTAINERS: "the number of containers",
    kinds.CAP: "the cap on a vertex's tasks",
    kinds.COUNTS: "the task count",
    kinds.DATA: "the amount of data",
    kinds.SPEED: "the speed of the tasks",
    kinds.SLOW_NODE: "a slow node",
    kinds.FAILURES: "the failure of attempts",
}


def _ran(subject: Subject, name: str) -> VertexRun:
    run = subject.runs[0]
    own = run.vertices[name]
    times = np.nanmean(own.work), np.nanmin(own.ready), np.nanmax(own.end)
    mean, start, end = (round(float(time), 3) for time in times)
    return VertexRun(len(own.end), mean, start, end, kinds.input_bytes(run, name))


def cause_cells(compared: Comparison) -> list[tuple[str, ...]]:
    unit = figures.time_unit(compared.old)
    decimals = int(max(compared.old, compared.new) < 100 * unit.size)

    def signed(seconds: float) -> str:
        return f"{round(seconds / unit.size, decimals) + 0.0:+,.{decimals}f} {unit.name}"

    rows = [(row["cause"], signed(row["seconds"]), row["text"]) for row in compared.rows()]
    return [*rows, ("in all", signed(compared.difference), "")]


def vertex_cells(compared: Comparison) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """The headings and the rows. The last column is left out where no log has sizes."""

    def cells(ran: VertexRun) -> tuple[str, ...]:
        size = f"{figures.number(ran.input_bytes / 1e6, 3)} MB" if ran.input_bytes else "unknown"
        return f"{ran.tasks:,}", spelt(ran.task_seconds), spelt(ran.end - ran.start), size

    vertices = compared.vertices
    width = len(VERTEX_HEADINGS) - (
        not any(r.input_bytes for pair in vertices.values() for r in pair)
    )
    rows = [(name, *map(both, *map(cells, pair)))[:width] for name, pair in vertices.items()]
    return VERTEX_HEADINGS[:width], rows


def setting_cells(compared: Comparison) -> list[tuple[str, ...]]:
    def shown(key: str, value: float | None) -> str:
        if value is None:
            return "not set"
        return properties.spelt(key, value)

    return [(key, *(shown(key, v) for v in pair)) for key, pair in compared.settings.items()]


def report(compared: Comparison) -> Iterator[RenderableType]:
    yield line(compared.answer, "bold")
    yield line()
    cells = cause_cells(compared)
    yield table(CAUSE_HEADINGS, cells, left=(0, 2), bold=(len(cells) - 1,))
    yield line()
    yield table(*vertex_cells(compared))
    if settings := setting_cells(compared):
        yield line()
        yield table(("Setting", "Old", "New"), settings)
