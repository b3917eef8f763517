"""How far to trust an imported model, and where a question leaves what was measured.

The model's own values are those of the logged run, so a question is whatever differs from them.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from pathlib import Path

from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.workload import Closed, Open
from tez2gspn.profiles.vsl.variables import names_in
from tez2gspn.studies.imported import Values, is_imported, values_of
from tez2gspn.support.errors import listed

# Each kind of question, with the sets of `accuracy.json` that measure it.
_KINDS = {
    "same": ("another run of the same job", "hive_others"),
    "slots": ("other slot counts, with tasks that sleep", "sessions", "local_slots"),
    "reuse": ("turning reuse on or off", "hive_reuse"),
    "tasks": (
        "another task count, where one run only bounds a task's fixed cost",
        "jhist_from_one",
    ),
    "known tasks": ("another task count", "jhist_from_two", "task_counts"),
    "data": ("twice or half the data, in only two tests", "word_count_both_ways"),
    "failures": ("another failure rate, with tasks that sleep", "failure_rates"),
    "slow start": ("another slow start, on MapReduce", "jhist_slow_starts"),
    "mix": (
        "single jobs that share a cluster, with tasks that sleep",
        "together",
        "users_replayed",
    ),
    "users": (
        "users who share a cluster, in only two runs with tasks that sleep",
        "users_thinking",
    ),
}
_SIZING = {"split_min", "split_max", "split_waves", "bytes_per_reducer", "max_reducers"}
FIGURES = Path(__file__).with_name("accuracy.json")  # written by validation/accuracy.py
_CLUSTER = ("nodes", "node_memory", "container_memory")


@dataclass(frozen=True)
class Trust:
    """`error` is the largest mean error, as a share, of the questions asked or of another run.

    `counts` has the logged and the new task count of each vertex whose count changed. `changes` has
    both values of each variable that the user changed, and of `slots` if that followed. `kinds` are
    the kinds of question; a model that is too old to have been measured has none.
    """

    error: float
    counts: dict[str, tuple[int, int]]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    changes: dict[str, tuple[Fraction, Fraction]] = field(default_factory=dict)
    kinds: tuple[str, ...] = ()


def follows_others(name: str, declared: Settings) -> bool:
    """Whether the model defines the variable by an expression over other variables."""
    return name in declared and bool(names_in(declared[name].text))


def assess(declared: Settings, given: Settings, job: Job, in_mix: bool = False) -> Trust | None:
    """None for a drawn model. `declared` are the model's own variables, and `given` the user's."""
    if not is_imported(declared):
        return None
    logged, now = values_of(declared), job.variables
    changed = {name for name in now if now[name] != logged.get(name, now[name])}
    counts = {
        name.removesuffix("_tasks"): (int(logged[name]), int(now[name]))
        for name in now
        if name in changed and name.endswith("_tasks")
    }
    sharing = "users" if isinstance(job.workload, Closed | Open) else "mix"
    kinds = [*_kinds(changed, given, declared), *[sharing] * in_mix] or ["same"]
    measured = tuple(kinds) if "data" in declared else ()
    notes = [error_note(measured)]
    if "container_size" in changed and "slots" in changed - given.keys():
        notes.append(
            "Another number of containers shares each node's cores and disks, which makes real "
            "tasks slower or faster. The model keeps their times."
        )
    if counts:
        changes = (f"{name} from {old:,} to {new:,}" for name, (old, new) in counts.items())
        notes.append(f"Task counts that differ from the logged run's: {listed(changes)}.")
    faults = [*_overruled(declared, given), *_misfits(logged, now), *_too_far(logged, now, given)]
    faults += _from_the_import(logged)
    if in_mix and now.get("share", 1) < 1:
        fault = f"the job keeps to {float(100 * now['share']):.0f} % of the slots, as in its log"
        faults.append((fault, "set share to 1 to leave that to the queues"))
    if in_mix and now.get("warm") and now.get("reuse") and "warm" not in given:
        fault = "each job finds its containers started already, as in the logged session"
        faults.append((fault, "set warm to 0 if each is an application of its own"))
    return Trust(
        max(
            abs(float(logged.get("fit_error", 0))),
            *(_worst(kind, "error") for kind in (*kinds, "same")),
        ),
        counts,
        tuple(notes),
        tuple(job.source.says(fault, remedy) for fault, remedy in faults),
        {n: (logged[n], now[n]) for n in now if n in changed and (n in given or n == "slots")},
        measured,
    )


def error_note(kinds: Iterable[str]) -> str:
    """The measured error of these kinds of question."""
    asked = dict.fromkeys(kinds)
    errors = "; by ".join(_quoted(kind) for kind in asked if kind != "same" or len(asked) == 1)
    measured = f"Against real runs, imported models are off on average by {errors}."
    if not asked:
        measured = "Import the log again for a newer model, whose error has been measured."
    return f"Any ± is only the simulation's noise. {measured}"


@cache
def _figures() -> dict[str, dict[str, float]]:
    return dict(json.loads(FIGURES.read_bytes()))


def _worst(kind: str, figure: str) -> float:
    """The largest mean `error` of a kind's sets, or the largest `factor` that they changed by."""
    return max(_figures()[name][figure] for name in _KINDS[kind][1:])


def _quoted(kind: str) -> str:
    words, *sets = _KINDS[kind]
    errors = sorted(_figures()[name]["error"] for name in sets)
    ends = dict.fromkeys(f"{100 * error:.1f}" for error in (errors[0], errors[-1]))
    return f"{' to '.join(ends)} % for {words}"


def _kinds(changed: set[str], given: Settings, declared: Settings) -> Iterator[str]:
    asked = changed & given.keys()
    if "slots" in changed:
        yield "slots"
    if changed & {"reuse", "warm"}:
        yield "reuse"
    if "data" in changed or any(name.endswith("_work") for name in asked):
        yield "data"
    if changed & {"slow_start", "slow_start_max"}:
        yield "slow start"
    if "failure_rate" in changed:
        yield "failures"
    if counts := [n for n in (changed if asked & _SIZING else asked) if n.endswith("_tasks")]:
        is_known = all(f"{n.removesuffix('_tasks')}_fixed_known" in declared for n in counts)
        yield "known tasks" if is_known else "tasks"


def _overruled(declared: Settings, given: Settings) -> Iterator[tuple[str, str]]:
    others = [name for name in _CLUSTER if name in given]
    if others and "slots" in given and follows_others("slots", declared):
        fault = f"slots is set, so {listed(others)} cannot change the number of containers"
        yield fault, "set one or the other"


def _from_the_import(logged: Values) -> Iterator[tuple[str, str]]:
    if logged.get("partial"):
        fault = "the model has only what ended of a run that was cut short or failed"
        yield fault, "it may predict too little, so import a whole run"
    if error := logged.get("fit_error"):
        fault = f"the model was off by {float(100 * error):+.0f} % for the run that it came from"
        yield fault, "trust it less than the usual error says, or import another run"


def _misfits(logged: Values, now: Values) -> Iterator[tuple[str, str]]:
    size, used = float(now.get("container_memory", 0)), float(logged.get("memory_used", 0))
    if 0 < size < logged.get("container_memory", 0):
        if size < used:
            fault = (
                f"the logged tasks used up to {used:,.0f} MB, and a container has {size:,.0f} MB"
            )
            yield fault, "they may spill or be killed, which the model does not know"
        elif not used:
            fault = "containers are smaller than in the log, which does not say what tasks used"
            yield fault, "check that they fit, since the model knows no spills"
    if now.get("slow_start", 0) > logged.get("slow_start", 1):
        fault = "the logged tasks fetched part of their input early, which a later start undoes"
        yield fault, "the model leaves that fetching out, and may predict too little"
    last = now.get("slow_start_max", 1)
    if last < now.get("slow_start", 0) and last != logged.get("slow_start_max"):
        yield "slow_start_max is below slow_start, and is raised to it", "lower slow_start too"
    if now.get("reuse") and "mapreduce" in logged:
        yield "MapReduce on YARN does not reuse containers", "keep reuse at 0"


def _too_far(logged: Values, now: Values, given: Settings) -> Iterator[tuple[str, str]]:
    counts = {name: "tasks" for name in given if name.endswith("_tasks")}
    for name, kind in ({"slots": "slots", "data": "data"} | counts).items():
        if logged.get(name) and name in now:
            ratio, most = float(now[name] / logged[name]), _worst(kind, "factor")
            if not 1 / most <= ratio <= most:
                fault = f"{name} is {ratio:.3g} times the logged run's"
                yield fault, f"times were checked only up to a factor of {most:g}, so trust it less"
