"""How far to trust an imported model, and where a question leaves what was measured.

The model's own values are those of the logged run, so a question is whatever differs from them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from tez2gspn.metamodels.expressions import Settings, Variable
from tez2gspn.metamodels.job import Job
from tez2gspn.profiles.vsl.variables import Scope, names_in
from tez2gspn.support.errors import Problems, Tez2GspnError, listed


class Kind(NamedTuple):
    """A kind of question, and the mean absolute error that `docs/accuracy.md` measures for it."""

    words: str
    error: float


KINDS = {
    "same": Kind("another run of the same job", 0.03),
    "slots": Kind("other slot counts, with tasks that sleep", 0.03),
    "reuse": Kind("turning reuse on or off", 0.06),
    "tasks": Kind("another task count", 0.15),
    "data": Kind("more data", 0.08),
}
_FAR = {"slots": 4, "data": 8, "tasks": 86}  # the largest factor that each error was measured on
_CLUSTER = ("nodes", "node_memory", "container_memory")

Values = Mapping[str, Fraction]


@dataclass(frozen=True)
class Trust:
    """`error` is the largest mean error, as a share, of the kinds of question that were asked.

    `counts` has the logged and the new task count of each vertex whose count changed.
    """

    error: float
    counts: dict[str, tuple[int, int]]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def is_imported(declared: Settings) -> bool:
    return "slots" in declared and any(name.endswith("_work") for name in declared)


def follows_others(name: str, declared: Settings) -> bool:
    """Whether the model defines the variable by an expression over other variables."""
    return name in declared and bool(names_in(declared[name].text))


def assess(declared: Settings, given: Settings, job: Job) -> Trust | None:
    """None for a drawn model. `declared` are the model's own variables, and `given` the user's."""
    if not is_imported(declared):
        return None
    logged, now = _values(declared), job.variables
    changed = {name for name in now if now[name] != logged.get(name, now[name])}
    counts = {
        name.removesuffix("_tasks"): (int(logged[name]), int(now[name]))
        for name in now
        if name in changed and name.endswith("_tasks")
    }
    kinds = [KINDS[kind] for kind in _kinds(changed, given)] or [KINDS["same"]]
    errors = ", and ".join(f"{100 * kind.error:.2g} % for {kind.words}" for kind in kinds)
    notes = [
        f"Any ± is only the simulation's noise. Against real runs, imported models are off on "
        f"average by {errors}."
    ]
    if counts:
        changes = (f"{name} from {old:,} to {new:,}" for name, (old, new) in counts.items())
        notes.append(f"Task counts that differ from the logged run's: {listed(changes)}.")
    faults = [*_overruled(declared, given), *_beyond(logged, now, changed)]
    warnings = tuple(job.source.says(fault, remedy) for fault, remedy in faults)
    return Trust(max(kind.error for kind in kinds), counts, tuple(notes), warnings)


def _values(declared: Settings) -> Values:
    scope = Scope(declared, Problems())
    for name, value in declared.items():
        try:
            scope.evaluate(Variable(name), value)
        except Tez2GspnError:  # an edited model may leave a value to its user
            continue
    return scope.values


def _kinds(changed: set[str], given: Settings) -> Iterator[str]:
    asked = changed & given.keys()
    if "slots" in changed:
        yield "slots"
    if changed & {"reuse", "warm"}:
        yield "reuse"
    if "data" in changed or any(name.endswith("_work") for name in asked):
        yield "data"
    sizing = {"split_min", "split_max", "split_waves", "bytes_per_reducer", "max_reducers"}
    if asked & sizing or any(name.endswith("_tasks") for name in asked):
        yield "tasks"


def _overruled(declared: Settings, given: Settings) -> Iterator[tuple[str, str]]:
    others = [name for name in _CLUSTER if name in given]
    if others and "slots" in given and follows_others("slots", declared):
        fault = f"slots is set, so {listed(others)} cannot change the number of containers"
        yield fault, "set one or the other"


def _beyond(logged: Values, now: Values, changed: set[str]) -> Iterator[tuple[str, str]]:
    if "container_memory" in changed and now["container_memory"] < logged["container_memory"]:
        size, used = float(now["container_memory"]), float(logged.get("memory_used", 0))
        if size < used:
            fault = (
                f"the logged tasks used up to {used:,.0f} MB, and a container has {size:,.0f} MB"
            )
            yield fault, "they may spill or be killed, which the model does not know"
        elif not used:
            fault = "containers are smaller than in the log, which does not say what tasks used"
            yield fault, "check that they fit, since the model knows no spills"
    if "reuse" in changed and now["reuse"] and "early_slots" in logged:
        yield "MapReduce on YARN does not reuse containers", "keep reuse at 0"
    for name in sorted(changed):
        most = _FAR.get("tasks" if name.endswith("_tasks") else name)
        if most and logged[name] and not 1 / most <= (ratio := now[name] / logged[name]) <= most:
            fault = f"{name} is {float(ratio):.3g} times the logged run's"
            yield fault, f"predictions were checked only up to a factor of {most}"
