"""A sizing as a table, in words and as JSON."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tez2gspn.report import records, wording
from tez2gspn.report.figures import PERCENT, Unit, counted, number, time_unit
from tez2gspn.report.run import Run
from tez2gspn.studies.axes import spelt
from tez2gspn.studies.sizing.search import Search
from tez2gspn.studies.sizing.trials import Trial, never_stops
from tez2gspn.studies.study import Study, core_seconds, results_of
from tez2gspn.support.errors import Source, Tez2GspnError, listed, option

if TYPE_CHECKING:
    from rich.console import RenderableType

_RUNNERS_UP = 3


@dataclass(frozen=True)
class Sized:
    """`run` is that of the answer."""

    study: Study
    search: Search
    run: Run

    @property
    def is_grid(self) -> bool:
        return len(self.study.axes) > 1

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.run.result.warnings, *self.search.warnings)))

    @property
    def unit(self) -> Unit:
        return time_unit(min(deadline.seconds for deadline in self.search.deadlines.values()))

    @property
    def percentile(self) -> float | None:
        return next(iter(self.search.deadlines.values())).percentile

    @property
    def statistic(self) -> str:
        return f"p{self.percentile:g}" if self.percentile else "mean"

    @property
    def cost_name(self) -> str:
        """The unit of a trial's cost."""
        if self.run.subject and never_stops(self.run.subject):
            return "an hour" if self.study.price else "cores"
        return "a job" if self.study.price else "core-seconds a job"

    @property
    def cost_heading(self) -> str:
        name = f"cost {self.cost_name}" if self.study.price else self.cost_name.split()[0]
        return name.capitalize()

    @property
    def _costs_are_equal(self) -> bool:
        """As where only the queues of a cluster that never stops are varied."""
        costs = [trial.cost for trial in self.search.trials if trial.result]
        return len(costs) > 1 and len(set(costs)) == 1

    @property
    def headline(self) -> str:
        answer, axes = self.search.answer, self.study.axes
        limits = [
            self.unit.plain(deadline.seconds, 5) + (f" for {name}" if name else "")
            for name, deadline in self.search.deadlines.items()
        ]
        goal = f"a {self.statistic} response time within {' and '.join(limits)}"
        label = self.study.label(answer.point)
        if self.is_grid and answer.meets:
            found = "" if self.search.is_whole else " found"
            if self._costs_are_equal:
                return f"{label} is the setting{found} with the most time to spare, for {goal}"
            cost = f"{number(answer.cost, 3)} {self.cost_name}"
            return f"{label} is the cheapest setting{found} with {goal}, at {cost}"
        if self.is_grid:
            return f"no setting of {' and '.join(axis.name for axis in axes)} has {goal}"
        if answer.meets:
            end = "largest" if self.search.largest else "smallest"
            return f"{label} is the {end} value with {goal}"
        low, high = (spelt(end(axes[0].values)) for end in (min, max))
        return f"no value of {axes[0].name} from {low} to {high} has {goal}"

    @property
    def failure(self) -> Tez2GspnError:
        answer = self.search.answer
        times = [
            self.unit.plain(time, 4) + (f" for {name}" if name else "")
            for name, time in answer.times.items()
        ]
        best = f"{' and '.join(times)} at {self.study.label(answer.point)}"
        pairs = zip(self.study.axes, answer.point, strict=True)
        widen = any(value in (min(axis.values), max(axis.values)) for axis, value in pairs)
        if self.run.mix:
            remedy = "enlarge the cluster, lower the load"
        elif self.run.is_mostly_queueing:
            best += ", most of it waiting for earlier jobs"
            remedy = f"let jobs run side by side with {option('together', True)}, lower the load"
        else:
            best += f", set by {wording.path_of(self.run.result)}"
            remedy = f"shorten those vertices, as by more tasks with another {option('vary')}"
        return Source(str(self.run.path)).error(
            f"{self.headline}: the best in reach is {best}",
            f"{remedy}, {'widen the range, ' * widen}or allow more time",
        )

    def notes(self) -> list[str]:
        search, notes = self.search, [*self.run.notes, *self._shares(), *self._few_tasks()]
        if self.run.subject and not (self.study.price or self._costs_are_equal):
            notes += wording.what_a_core_is(self.run.subject)
        if search.answer.meets and not (search.neighbour or self.is_grid):
            most = f", or add {option('largest', True)} to find the most that will do"
            notes.append(f"This is the end of the range: widen it{'' if search.largest else most}.")
        trials = filter(None, (search.neighbour, search.answer))
        if where := " and ".join(self.study.label(t.point) for t in trials if self._is_close(t)):
            fault = f"At {where} the deadline is within the interval"
            notes.append(f"{fault}; lower {option('precision')} to tell.")
        error = max((trust.error for trust in self.run.trust.values()), default=0)
        if search.answer.meets and (room := 1 / search.answer.lateness - 1) < error:
            safe = " and ".join(
                self.unit.plain(deadline.seconds / (1 + error)) + (f" for {name}" if name else "")
                for name, deadline in search.deadlines.items()
            )
            notes.append(
                f"The answer has {PERCENT.whole(room)} to spare, which is within the model's error "
                f"of {PERCENT.whole(error)}. To be safe, ask for {safe}."
            )
        return notes

    def _shares(self) -> Iterator[str]:
        """A capacity that is varied leaves the other queues theirs."""
        is_varied = any(axis.name.endswith(".capacity") for axis in self.study.axes)
        if not (is_varied and self.run.mix and self.search.answer.meets):
            return
        shares = {queue.name: float(queue.capacity or 0) for queue in self.run.mix.in_use}
        yield f"The capacities are then {listed(f'{n} {c:.3g} %' for n, c in shares.items())}."
        if empty := [name for name, capacity in shares.items() if not capacity]:
            yield (
                f"Nothing is guaranteed to {listed(empty)}, which runs only on what others leave "
                "idle. Narrow the ranges to keep a share for it."
            )

    def _few_tasks(self) -> Iterator[str]:
        """A vertex with few tasks leaves most of the nodes idle that were bought for the others."""
        job, varied = self.run.job, [axis.name for axis in self.study.axes]
        if not (job and job.origin and self.search.answer.meets) or self.search.largest:
            return
        part = wording.parts_of_time(self.run)[0]
        slots = int(job.variables.get(job.origin.slots, 0))
        name = job.origin.vertices[part.name].tasks if part.is_vertex else ""
        # A lone task may be what the query's plan demands.
        if name not in varied and 1 < (tasks := int(job.variables.get(name, 0))) <= slots / 2:
            also = option("vary", {name: f"{tasks}:{slots}"})
            yield (
                f"{part.name} takes {PERCENT.whole(part.share)} of the time, with {tasks} tasks on "
                f"{slots} slots. A smaller cluster may do if it has more: add {also}, or let "
                "`tez2gspn advise` find the settings."
            )

    def table(self) -> tuple[list[str], list[list[str]], list[int]]:
        """Headings, rows, and the answer's row if it meets the deadlines.

        Beside the answer stands its neighbour that misses, or in a grid the next cheapest.
        """
        search, study = self.search, self.study
        trials = sorted(filter(None, (search.answer, search.neighbour)), key=lambda t: t.point)
        if self.is_grid:
            others = [t for t in search.trials if t.meets and t.point != search.answer.point]
            trials += sorted(others, key=lambda t: (t.cost, t.lateness))[:_RUNNERS_UP]
        headings = [*(axis.name for axis in study.axes), "Deadline"]
        for name in study.classes:
            headings += [name or "Response time", *[self.statistic] * self._has_tail(name)]
        headings += ["Utilization", self.cost_heading]
        marked = [n for n, trial in enumerate(trials) if trial is search.answer and trial.meets]
        return headings, list(map(self._cells, trials)), marked

    def method(self) -> str:
        solved, mapped = len(self.search.trials), len(self.search.guesses)
        guessed = f"the fluid engine tried {mapped:,}, and then " if mapped else ""
        noun = "setting" if self.is_grid else "value"
        text = f"Of {counted(self.study.size, noun)}, {guessed}"
        text += f"the {self.study.engine} engine solved {solved:,}."
        if self.is_grid and not self.search.is_whole:
            return f"{text} The search was local, and can have missed a setting."
        return text + " The rest cannot run, or a bound rules them out." * (
            self.is_grid and max(solved, mapped) < self.study.size
        )

    def _has_tail(self, name: str) -> bool:
        return bool(self.percentile) and name in self.search.deadlines

    def _cells(self, trial: Trial) -> list[str]:
        cells = list(map(spelt, trial.point))
        if not (trial.subject and trial.result):
            return [*cells, "cannot run"]
        cells.append("met" if trial.meets else "missed")
        for name, own in results_of(trial.result).items():
            assert own.response_time
            cells.append(self.unit.measure(own.response_time))
            cells += [self.unit.plain(trial.times[name], 4)] if self._has_tail(name) else []
        shares = [host.utilization.mean for host in trial.result.hosts.values()]
        cost = number(trial.cost) if math.isfinite(trial.cost) else ""
        return [*cells, PERCENT.plain(max(shares)) if shares else "", cost]

    def _is_close(self, trial: Trial) -> bool:
        return any(
            abs(time - self.search.deadlines[name].seconds) < response.half_width
            for name, time in trial.times.items()
            if trial.result and (response := results_of(trial.result)[name].response_time)
        )


def report(sized: Sized) -> Iterator["RenderableType"]:
    from tez2gspn.report.tables import line, table

    search, result = sized.search, sized.run.result
    if search.answer.meets:
        yield from (line(f"{sized.run.path}: {sized.headline}", "bold"), line())
    headings, rows, marked = sized.table()
    yield table(headings, rows, left=(), bold=marked)
    yield line()
    yield from (line(why, "red") for why in (search.neighbour.error if search.neighbour else ()))
    if sized.run.job:
        yield line(f"Critical path: {wording.path_of(result)}")
        yield line(f"A task's time: {wording.split_of_time(result)}")
    yield from map(line, wording.outcomes(sized.run))
    if free := [name for name in result.jobs if name not in search.deadlines]:
        yield line(f"There is no deadline for {listed(free)}.")
    yield from (line(note, "yellow") for note in sized.notes())
    yield line(sized.method(), "dim")


def record(sized: Sized) -> dict[str, Any]:
    """The answer's own object. Where there is none, the least late point's is under `best`."""
    search, study = sized.search, sized.study

    def brief(trial: Trial) -> dict[str, Any]:
        point = study.named(trial.point)
        where = {"values": point} if sized.is_grid else {"value": point[study.axes[0].name]}
        if trial.error:
            return where | {"error": "\n".join(trial.error)}
        return where | ({"times": trial.times} if sized.run.mix else {"time": trial.times[""]})

    found: dict[str, Any] = {} if sized.is_grid else {"name": study.axes[0].name}
    found |= brief(search.answer) | {"solved": len(search.trials), "fluid": len(search.guesses)}
    found |= {"neighbour": brief(search.neighbour)} if search.neighbour else {}
    entries = records.record(sized.run)
    assert sized.run.subject
    cost = core_seconds(sized.run.subject, sized.run.result)
    entries |= {
        "variables": {**entries["variables"], **study.named(search.answer.point)},
        "deadline": entries.get("deadline", {}) | {"met": search.answer.meets},
        **({"core_seconds": cost} if cost else {}),
        "size": found,
        "warnings": sized.warnings,
        "notes": sized.notes(),
    }
    if search.answer.meets:
        return entries
    return {"model": entries["model"], "error": str(sized.failure), "best": entries}
