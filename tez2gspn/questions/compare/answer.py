"""A comparison, from its request to its answer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tez2gspn.history import jobs, waiting
from tez2gspn.history.importing import Imported, import_logs, import_run
from tez2gspn.history.readers.reading import source_of
from tez2gspn.loading import arguments
from tez2gspn.loading.logs import member_of
from tez2gspn.loading.members import is_log
from tez2gspn.loading.request import Request
from tez2gspn.questions import Answer
from tez2gspn.questions.advice.case import LEAST_SECONDS, MUCH
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.questions.compare import plans
from tez2gspn.questions.compare import pricing as kinds
from tez2gspn.questions.compare.causes import Cause, causes_of, starting_or_closing
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import seconds_of
from tez2gspn.support import figures
from tez2gspn.support.errors import listed, option
from tez2gspn.transforms.from_uml.to_job import Overrides

_ABOUT_EQUAL = 0.02
_Log = tuple[Path, Imported]
_SIDES = "old", "new"
_WORDS = {
    kinds.CONTAINERS: "the number of containers",
    kinds.CAP: "the cap on a vertex's tasks",
    kinds.COUNTS: "the task count",
    kinds.DATA: "the amount of data",
    kinds.SPEED: "the speed of the tasks",
    kinds.SKEW: "skew",
    kinds.SLOW_NODE: "a slow node",
    kinds.PLAN: "the change of plan",
    kinds.FAILURES: "the failure of attempts",
}


class VertexRun(NamedTuple):
    """What a vertex did in one run. A task's time leaves out its wait for input."""

    tasks: int
    task_seconds: float
    start: float
    end: float
    input_bytes: float | None


@dataclass(frozen=True, repr=False)
class Comparison(Answer):
    """Why a `new` run took another time than an `old` one. Both are measured seconds.

    `causes` are largest first, and add up to the difference with what is `unexplained`. The runs
    are `alike` if nothing that matters changed, and the times differ as runs do by chance.
    """

    old: float
    new: float
    alike: bool
    causes: tuple[Cause, ...]
    warnings: tuple[str, ...]
    subjects: tuple[Subject, Subject] = field(compare=False, kw_only=True)

    @property
    def difference(self) -> float:
        return self.new - self.old

    @property
    def unexplained(self) -> float:
        return self.difference - sum(cause.seconds for cause in self.causes)

    @property
    def settings(self) -> dict[str, tuple[float | None, float | None]]:
        """The logged settings that differ, old and new. None is one that was not logged."""
        old, new = (subject.runs[0].run.settings for subject in self.subjects)
        keys = dict.fromkeys([*old, *new]) if old and new else {}
        return {key: (old.get(key), new.get(key)) for key in keys if old.get(key) != new.get(key)}

    @property
    def vertices(self) -> dict[str, tuple[VertexRun, VertexRun]]:
        old, new = self.subjects
        return {
            name: (_ran(old, name), _ran(new, name))
            for name in old.job.vertex
            if name in new.job.vertex
        }

    @property
    def waited(self) -> tuple[float, float]:
        """The seconds from the submission of each run until its time begins."""
        old, new = (waiting.waited(subject.runs[0].run) for subject in self.subjects)
        return old, new

    @property
    def answer(self) -> str:
        (old, new), unit = self.waited, figures.time_unit(self.old)
        if abs(new - old) <= max(abs(self.difference), MUCH * self.old, LEAST_SECONDS):
            return self._of_the_runs
        waits = f"{unit.plain(new)} before it began, and the old one {unit.plain(old)}"
        return f"The new run waited {waits}. {self._of_the_runs}"

    @property
    def _of_the_runs(self) -> str:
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
        effect = f"{'adds' if main.seconds > 0 else 'saves'} {unit.plain(abs(main.seconds), 2)}"
        words = _WORDS.get(main.kind, main.kind)
        if main.kind == kinds.STARTING:
            words = starting_or_closing(*self.subjects, main.seconds) or words
        for name, seconds in list(main.vertices.items())[:1]:
            if abs(seconds - main.seconds) < MUCH * abs(main.seconds):
                words += f" in {name}"
            else:
                effect += f", {unit.plain(abs(seconds), 2)} of it in {name}"
        return f"{text} The main cause is {words}, which {effect}."

    def rows(self) -> list[dict[str, Any]]:
        """A row for each cause and one for the rest, as `pandas.DataFrame` takes them."""
        rows = [{"cause": c.kind, "seconds": c.seconds, "text": c.text} for c in self.causes]
        return [*rows, {"cause": "unexplained", "seconds": self.unexplained, "text": ""}]

    def record(self) -> dict[str, Any]:
        """What `compare --json` prints."""
        sides = {
            side: {
                "log": str(subject.member.path),
                "dag": subject.runs[0].run.id,
                "measured": subject.runs[0].run.seconds,
                "waited": waiting.waited(subject.runs[0].run),
                "predicted": seconds_of(subject.result),
            }
            for side, subject in zip(_SIDES, self.subjects, strict=True)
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


def compare(request: Request) -> Comparison:
    (old_path, new_path), ids = request.paths, request.dags
    if len(ids) > 2:
        raise arguments.wrong("dag", list(ids), "give one for both logs, or one for each")
    with request.watching() as options:
        options.progress("reading the log", None)
        old, new = _one_run(old_path, ids[:1]), _one_run(new_path, ids[-1:])
        return compared(old, new, request.names, options)


def compared(before: _Log, after: _Log, names: bool, options: Options) -> Comparison:
    """Each is of one run."""
    matched, doubts = _matched(before[1], after[1])
    members = (
        member_of(path, one.with_names(names)) for path, one in (before, (after[0], matched))
    )
    old, new = (Subject(member, {}, Overrides(), options) for member in members)
    priced = kinds.price(old, new)
    return Comparison(
        old.runs[0].run.seconds,
        new.runs[0].run.seconds,
        priced.alike,
        causes_of(old, new, priced),
        tuple(dict.fromkeys((*doubts, *old.warnings, *new.warnings))),
        subjects=(old, new),
    )


def _one_run(path: Path, dags: tuple[str, ...]) -> _Log:
    at = source_of(path)
    if not is_log(path, if_unsure=True):
        raise at.error("this is no log", "give the logs of two runs")
    imported = import_logs([path], dags, partial=True)  # what did not end is refused below
    if len(imported.runs) > 1:
        fault = f"it holds {len(imported.runs)} runs: {listed(imported.dags, 6)}"
        raise at.error(fault, f"choose one with {option('dag', 'ID')}")
    if not imported.measured:
        raise at.error("the log has no run that succeeded to its end", "compare two that did")
    return Path(at.file), imported


def _matched(old: Imported, new: Imported) -> tuple[Imported, Sequence[str]]:
    """The new run by the old one's names. Refuses two jobs, and warns of what may be two."""
    (one,), (other,) = old.runs, new.runs
    at, remedy, doubts = other.run.source, "check that they are of one job", []
    if one.run.sql and other.run.sql and one.run.sql.digest != other.run.sql.digest:
        doubts.append(at.says("the two runs have different SQL", remedy))
    if jobs.shape(one) == jobs.shape(other) and jobs.inputs(one) == jobs.inputs(other):
        return new, doubts
    if plans.are_of_one_job(one, other):
        return import_run(plans.named_like(one, other)), doubts
    if jobs.shape(one) != jobs.shape(other):
        odd = sorted(one.vertices.keys() ^ other.vertices.keys())
        how = f"only one has {listed(odd, 4)}" if odd else "their edges differ"
        fault = f"it is not the same job as {one.run.source.file}: {how}"
        raise at.error(fault, "compare two runs of one query")
    return new, [at.says("the two runs read different tables", remedy)]


def _ran(subject: Subject, name: str) -> VertexRun:
    run = subject.runs[0]
    own = run.vertices[name]
    times = np.nanmean(own.work), np.nanmin(own.ready), np.nanmax(own.end)
    mean, start, end = (round(float(time), 3) for time in times)
    return VertexRun(len(own.end), mean, start, end, kinds.input_bytes(run, name))
