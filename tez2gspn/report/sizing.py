"""A sizing as a table, in words and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rich.console import RenderableType

from tez2gspn.report import records, wording
from tez2gspn.report.figures import PERCENT, Unit, counted, number, time_unit
from tez2gspn.report.run import Run
from tez2gspn.report.tables import line, table
from tez2gspn.studies.axes import spelt
from tez2gspn.studies.sizing import Sizing, Trial
from tez2gspn.studies.study import Study, core_seconds
from tez2gspn.support.errors import Source, Tez2GspnError


@dataclass(frozen=True)
class Sized:
    """`run` is that of the answer."""

    study: Study
    sizing: Sizing
    run: Run

    @property
    def name(self) -> str:
        return self.study.axes[0].name

    @property
    def unit(self) -> Unit:
        return time_unit(self.sizing.deadline.seconds)

    @property
    def statistic(self) -> str:
        percentile = self.sizing.deadline.percentile
        return f"p{percentile:g}" if percentile else "mean"

    @property
    def headline(self) -> str:
        answer, deadline = self.sizing.answer, self.unit.plain(self.sizing.deadline.seconds, 5)
        goal = f"a {self.statistic} response time within {deadline}"
        if answer.meets:
            end = "largest" if self.sizing.largest else "smallest"
            return f"{self.study.label((answer.value,))} is the {end} value with {goal}"
        values = self.study.axes[0].values
        return (
            f"no value of {self.name} from {spelt(min(values))} to {spelt(max(values))} has {goal}"
        )

    @property
    def failure(self) -> Tez2GspnError:
        answer = self.sizing.answer
        best = f"{self.unit.plain(answer.time, 4)} at {self.study.label((answer.value,))}"
        chain, values = wording.path_of(self.run.result), self.study.axes[0].values
        widen = "widen the range, " * (answer.value in (min(values), max(values)))
        return Source(str(self.run.path)).error(
            f"{self.headline}: the best in reach is {best}, set by {chain}",
            f"{widen}shorten those vertices, or allow more time",
        )

    def notes(self) -> list[str]:
        sizing, notes = self.sizing, self.run.notes
        if sizing.answer.meets and not sizing.neighbour:
            other = "" if sizing.largest else ", or add --largest to find the most that will do"
            notes.append(f"This is the end of the range: widen it{other}.")
        close = [
            self.study.label((trial.value,))
            for trial in filter(None, (sizing.neighbour, sizing.answer))
            if trial.result
            and trial.result.response_time
            and abs(trial.time - sizing.deadline.seconds) < trial.result.response_time.half_width
        ]
        if where := " and ".join(close):
            notes.append(
                f"At {where} the deadline is within the interval; lower --precision to tell."
            )
        return notes

    def table(self) -> tuple[list[str], list[list[str]]]:
        """The answer, beside its neighbour on the side that misses."""
        tail = [self.statistic] if self.sizing.deadline.percentile else []

        def cells(trial: Trial) -> list[str]:
            job, result = trial.job, trial.result
            if not (job and result and result.response_time):
                return [spelt(trial.value), "cannot run"]
            cost = core_seconds(job, result)
            shares = [h.utilization.mean for h in result.hosts.values()]
            return [
                spelt(trial.value),
                "met" if trial.meets else "missed",
                self.unit.measure(result.response_time),
                *(self.unit.plain(trial.time, 4) for _ in tail),
                PERCENT.plain(max(shares)) if shares else "",
                number(cost) if cost else "",
            ]

        trials = sorted(
            filter(None, (self.sizing.answer, self.sizing.neighbour)), key=lambda t: t.value
        )
        headings = [self.name, "Deadline", "Response time", *tail, "Utilization", "Core-seconds"]
        return headings, list(map(cells, trials))

    def method(self) -> str:
        solved, mapped = len(self.sizing.trials), len(self.sizing.fluid)
        return (
            f"Of {counted(self.study.size, 'value')}, the fluid engine tried {mapped:,}, "
            f"and then --engine {self.study.engine} solved {solved:,}."
        )


def report(sized: Sized) -> Iterator[RenderableType]:
    sizing, result = sized.sizing, sized.run.result
    if sizing.answer.meets:
        yield from (line(f"{sized.run.path}: {sized.headline}", "bold"), line())
    headings, rows = sized.table()
    yield table(headings, rows, left=(), bold=[n for n, row in enumerate(rows) if row[1] == "met"])
    yield line()
    yield from (
        line(reason, "red") for reason in (sizing.neighbour.error if sizing.neighbour else ())
    )
    yield line(f"Critical path: {wording.path_of(result)}")
    yield line(f"A task's time: {wording.split_of_time(result)}")
    yield from (line(note, "yellow") for note in sized.notes())
    yield line(sized.method(), "dim")


def record(sized: Sized) -> dict[str, Any]:
    """The answer's own object. Where there is none, the fastest value's is under `best`."""
    sizing, neighbour = sized.sizing, sized.sizing.neighbour
    deadline = {"seconds": sizing.deadline.seconds, "met": sizing.answer.meets}
    if sizing.deadline.percentile:
        deadline["percentile"] = sizing.deadline.percentile

    def brief(trial: Trial) -> dict[str, Any]:
        outcome = {"error": "\n".join(trial.error)} if trial.error else {"time": trial.time}
        return {"value": trial.value, **outcome}

    found = {
        "name": sized.name,
        **brief(sizing.answer),
        "solved": len(sizing.trials),
        "fluid": len(sizing.fluid),
    }
    found |= {"neighbour": brief(neighbour)} if neighbour else {}
    entries = records.record(sized.run) | {
        "deadline": deadline,
        "size": found,
        "warnings": sizing.warnings,
        "notes": sized.notes(),
    }
    if sizing.answer.meets:
        return entries
    return {"model": entries["model"], "error": str(sized.failure), "best": entries}
