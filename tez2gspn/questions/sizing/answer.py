"""A sizing, from its request to its answer."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from tez2gspn.loading.request import Request
from tez2gspn.questions import Answer, records
from tez2gspn.questions.axes import Vary
from tez2gspn.questions.costs import core_seconds, unit_of
from tez2gspn.questions.prediction import Prediction, completed, path_of
from tez2gspn.questions.sizing.search import Search, search
from tez2gspn.questions.sizing.trials import Trial, never_stops
from tez2gspn.questions.study import Study, results_of
from tez2gspn.questions.sweep.answer import as_dicts
from tez2gspn.questions.sweep.points import Outcome
from tez2gspn.questions.sweep.rows import row_of
from tez2gspn.solvers.result import Result
from tez2gspn.support.errors import Source, Tez2GspnError, listed, option, require_within
from tez2gspn.support.figures import PERCENT, Unit, number, time_unit

if TYPE_CHECKING:
    from tez2gspn.questions.sizing.tuned import Tuned


@dataclass(frozen=True)
class Sizing(Answer):
    """The answer to a sizing.

    `values` has the setting that meets the deadline, by name, and `result` its measures. Where no
    setting does, both are None, and `str()` tells how near the best came.
    """

    values: Mapping[str, float | str] | None
    result: Result | None = field(repr=False)
    warnings: tuple[str, ...]
    study: Study = field(repr=False, compare=False, kw_only=True)
    search: Search = field(repr=False, compare=False, kw_only=True)
    run: Prediction = field(repr=False, compare=False, kw_only=True)  # of the best setting
    tuned: "Tuned | None" = field(default=None, repr=False, compare=False, kw_only=True)

    def rows(self) -> list[dict[str, Any]]:
        """A row for each setting that was solved, as for a sweep, and whether it `meets`."""
        trials = self.search.trials
        outcomes = (Outcome(t.point, t.subject, t.result, " | ".join(t.error)) for t in trials)
        rows = as_dicts(self.study, (row_of(self.study, outcome) for outcome in outcomes))
        return [row | {"meets": trial.meets} for row, trial in zip(rows, trials, strict=True)]

    def __str__(self) -> str:
        return self.headline if self.values else str(self.failure)

    @property
    def is_grid(self) -> bool:
        return len(self.study.axes) > 1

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
    def cost_unit(self) -> Unit:
        """That of a trial's cost, which with a price is in its currency."""
        stops = not (self.run.subject and never_stops(self.run.subject))
        if self.study.price:
            return Unit("a job" if stops else "an hour")
        unit = unit_of(self.run.subject, stops)
        return replace(unit, name=unit.name + " a job" * stops)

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
        goal = f"a {self.statistic} response time within {' and '.join(limits)}{self._assumed}"
        label = self.study.label(answer.point)
        if self.is_grid and answer.meets:
            found = "" if self.search.is_whole else " found"
            if self._costs_are_equal:
                return f"{label} is the setting{found} with the most time to spare, for {goal}"
            cost = self.cost_unit.plain(answer.cost)
            if self.study.price:
                cost += f" where a node-hour is {number(self.study.price)}"
            return f"{label} is the cheapest setting{found} with {goal}, at {cost}"
        if self.is_grid:
            return f"no setting of {' and '.join(axis.name for axis in axes)} has {goal}"
        if answer.meets:
            end = "largest" if self.search.largest else "smallest"
            return f"{label} is the {end} value with {goal}"
        low, high = (axes[0].shown(end(axes[0].values)) for end in (min, max))
        return f"no value of {axes[0].name} from {low} to {high} has {goal}"

    @property
    def _assumed(self) -> str:
        """What was set of an imported job, since the answer is then not for the logged one."""
        job = self.run.job
        if not (job and job.origin):
            return ""
        given = {name: value.text for name, value in self.study.settings.items()}
        data = job.variables[job.origin.data] if given.pop(job.origin.data, None) else 1
        parts = [f"{number(float(data))} times the data"] * (data != 1)
        parts += [f"{name} = {text}" for name, text in given.items()]
        return f", given {listed(parts, 4)}" if parts else ""

    @property
    def with_tuning(self) -> str:
        if not (tuned := self.tuned):
            return ""
        label, time = self.study.label(tuned.point), self.unit.plain(tuned.time)
        return f"With the task counts tuned, {label} would do, in about {time}"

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
            best += f", set by {path_of(self.run.result)}"
            remedy = f"shorten those vertices, as by more tasks with another {option('vary')}"
        if self.tuned:
            best += f". {self.with_tuning}: {self.tuned.change.action}"
        return Source(str(self.run.path)).error(
            f"{self.headline}: the best in reach is {best}",
            f"{remedy}, {'widen the range, ' if widen else ''}or allow more time",
        )

    def notes(self) -> list[str]:
        search, notes = self.search, [*self.run.notes, *self._shares()]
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

    def _is_close(self, trial: Trial) -> bool:
        return any(
            abs(time - self.search.deadlines[name].seconds) < response.half_width
            for name, time in trial.times.items()
            if trial.result and (response := results_of(trial.result)[name].response_time)
        )


def size(request: Request, vary: Vary | None, percentile: float | None, largest: bool) -> Sizing:
    require_within("percentile", percentile, 1, math.nextafter(100, 0))
    study, share = Study.of(request, vary), percentile and float(percentile)
    with request.watch() as progress:
        watched = replace(study, options=replace(study.options, progress=progress))
        found = search(watched, request.options.deadlines, share, largest)
        subject, result = (
            study.setup.trusted(*study.inputs(found.answer.point)),
            found.answer.result,
        )
        assert result
        price = study.price if study.rate(subject) else None
        result = completed(result, subject, watched.options, price)
        smaller = _tuned(watched, found)
    result = replace(result, warnings=tuple(dict.fromkeys((*subject.warnings, *result.warnings))))
    deadlines = tuple(found.deadlines.values())
    run = Prediction(study.setup.label, result, subject, price=study.price, deadlines=deadlines)
    warnings = tuple(dict.fromkeys((*result.warnings, *found.warnings)))
    sizing = Sizing(None, None, warnings, study=study, search=found, run=run, tuned=smaller)
    if not found.answer.meets:
        return sizing
    result = replace(result, notes=tuple(sizing.notes()))
    return replace(sizing, values=study.named(found.answer.point), result=result)


def _tuned(study: Study, found: Search) -> "Tuned | None":
    if not any(member.model.origin for member in study.setup.classes.values()):
        return None
    from tez2gspn.questions.sizing.tuned import tuned  # it loads all that reads logs

    return tuned(study, found)


def _of_tuned(sized: Sizing) -> dict[str, Any] | None:
    if not (tuned := sized.tuned):
        return None
    ((name, value),), change = sized.study.named(tuned.point).items(), tuned.change
    tasks = {vertex: {"old": old, "new": new} for vertex, (old, new) in change.tasks.items()}
    words = {key: getattr(change, key) for key in ("action", "set", "settings", "uncertain")}
    return {"name": name, "value": value, "time": tuned.time, "tasks": tasks, **words}


def record(sized: Sizing) -> dict[str, Any]:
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
        "tuned": _of_tuned(sized),
        "warnings": sized.warnings,
        "notes": sized.notes(),
    }
    if search.answer.meets:
        return entries
    return {"model": entries["model"], "error": str(sized.failure), "best": entries}
