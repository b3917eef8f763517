"""How far to trust an imported job, and where a question leaves what was measured.

The model's own values are those of the logged run, so a question is whatever differs from them.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tez2gspn.hadoop.properties import HEAP_SHARE
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix, jobs_of
from tez2gspn.metamodels.origin import Origin
from tez2gspn.metamodels.workload import Closed, Open
from tez2gspn.support.errors import listed


class _Kind(NamedTuple):
    """A kind of question, and the sets of `accuracy.json` that measure it."""

    words: str
    sets: tuple[str, ...]
    is_real: bool = True  # and not measured on tasks that only sleep
    reach: tuple[str, ...] = ()  # sets that go further, whose error is not quoted


_KINDS = {
    "same": _Kind("another run of the same job", ("hive_others",)),
    "slots": _Kind("another number of nodes", ("tpch_nodes",), reach=("tuned_on_nodes",)),
    "containers": _Kind("more or fewer containers on the same cores", ("tpch_containers",)),
    "reuse": _Kind("turning reuse on or off", ("hive_reuse",)),
    "tasks": _Kind("another task count", ("tpch_tasks",), reach=("tuned_on_tasks",)),
    "reducers": _Kind("another task count in MapReduce", ("jhist_from_one", "short_reducers")),
    "data": _Kind("more or less data", ("tpch_data",), reach=("tuned_on_data",)),
    "slow start": _Kind(
        "another slow start in MapReduce", ("long_slow_starts", "short_slow_starts")
    ),
    "failures": _Kind("another failure rate", ("failure_rates",), is_real=False),
    "mix": _Kind("single jobs that share a cluster", ("together", "users_replayed"), is_real=False),
    "replay": _Kind("the mean time of a replayed day", ("replayed_days", "replayed_hive")),
    "users": _Kind("users who share a cluster", ("users_thinking",), is_real=False),
}
FIGURES = Path(__file__).with_name("accuracy.json")  # written by validation/accuracy.py

_Values = Mapping[str, Fraction]
_Doubts = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Trust:
    """`error` is the largest mean error, as a share, of the questions asked or of another run.

    `changes` has the logged and the new value of each variable that the user changed, and of the
    slots and task counts that followed. `kinds` are the kinds of question; a model that is too old
    to have been measured has none.
    """

    error: float
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    changes: Mapping[str, tuple[Fraction, Fraction]]
    kinds: tuple[str, ...]


def of_classes(subject: Job | Mix) -> dict[str, Trust]:
    """For each class that came from a log."""
    found = {name: assess(job, bool(name)) for name, job in jobs_of(subject).items()}
    return {name: each for name, each in found.items() if each}


def assess(job: Job, in_mix: bool = False) -> Trust | None:
    """None for a job that came from no log."""
    if not (origin := job.origin):
        return None
    logged, now = origin.logged, job.variables
    changed = {name for name in now if now[name] != logged.get(name, now[name])}
    counts = {name: own.tasks for name, own in origin.vertices.items() if own.tasks in changed}
    kinds = list(_kinds(origin, changed))
    if in_mix:
        kinds.append("users" if isinstance(job.workload, Closed | Open) else "mix")
    measured = tuple(kinds or ["same"]) if origin.data else ()
    notes = [error_note(measured)]
    knows_cores = any(host.physical_cores for host in job.hosts)
    if "containers" in kinds and not knows_cores:
        notes.append(
            "The model does not know a node's cores, so it keeps the tasks' times. More containers "
            "on a node may really gain nothing, and fewer may lose nothing."
        )
    if origin.slots in changed & origin.given and knows_cores:
        notes.append(f"More {origin.slots} are taken to come on more nodes of the same kind.")
    if counts:
        moves = (f"{name} from {int(logged[v]):,} to {int(now[v]):,}" for name, v in counts.items())
        notes.append(f"Task counts that differ from the logged run's: {listed(moves)}.")
    doubts = [*_overruled(origin), *_misfits(origin, now), *_too_far(origin, now)]
    doubts += [*_from_the_import(origin), *_capped(origin, now, in_mix)]
    doubts += _unmeasured(origin, kinds)
    if in_mix:
        doubts += _in_a_mix(origin, now)
    shown = changed & {*origin.given, origin.slots, *counts.values()}
    errors = (_largest("error", _KINDS[kind].sets) for kind in (*kinds, "same"))
    return Trust(
        max(abs(float(logged.get(origin.fit_error, 0))), *errors),
        tuple(notes),
        tuple(job.source.says(fault, remedy) for fault, remedy in doubts),
        {name: (logged[name], now[name]) for name in now if name in shown},
        measured,
    )


def error_note(kinds: Iterable[str]) -> str:
    """The measured error of these kinds of question."""
    if not (asked := dict.fromkeys(kinds)):
        return "Import the log again for a newer model, whose error has been measured."
    errors = "; by ".join(_quoted(kind) for kind in asked if kind != "same" or len(asked) == 1)
    return f"Against real runs, such predictions are off on average by {errors}."


@cache
def _figures() -> dict[str, dict[str, float]]:
    return dict(json.loads(FIGURES.read_bytes()))


def _largest(figure: str, sets: Iterable[str]) -> float:
    """The sets' largest mean `error`, or the largest `factor` that they changed a variable by."""
    return max(_figures()[name][figure] for name in sets)


def _quoted(kind: str) -> str:
    words, sets, is_real, _ = _KINDS[kind]
    errors = sorted(_figures()[name]["error"] for name in sets)
    ends = dict.fromkeys(f"{100 * error:.0f}" for error in (errors[0], errors[-1]))
    text = f"{' to '.join(ends)} % for {words}"
    return text if is_real else f"{text}, in test jobs that only sleep"


def _kinds(origin: Origin, changed: set[str]) -> Iterator[str]:
    def kinds_of(names: Iterable[str]) -> set[str]:
        return {origin.roles[name].question for name in names if name in origin.roles}

    asked = changed & origin.given
    kinds = kinds_of(asked | changed & {origin.slots})
    is_resized = asked & {origin.node_memory, origin.container_memory}
    if is_resized and origin.slots in changed - origin.given:
        kinds.add("containers")
        if origin.nodes not in asked:
            kinds.discard("slots")
    yield from (kind for kind in _KINDS if kind in kinds - {"tasks"})
    # A count that only followed the data or the slots is part of that question.
    by_a_setting = "tasks" in kinds_of(asked - {own.tasks for own in origin.vertices.values()})
    moved = changed if by_a_setting else asked
    if any(own.tasks in moved for own in origin.vertices.values()):
        yield _of_counts(origin)


def _of_counts(origin: Origin) -> str:
    return "reducers" if origin.framework == "mapreduce" else "tasks"


def _unmeasured(origin: Origin, kinds: Iterable[str]) -> _Doubts:
    for kind in kinds:
        words, _, is_real, _ = _KINDS[kind]
        if kind == "slow start" and origin.framework != "mapreduce":
            words, is_real = "another slow start in Tez", False
        if not is_real:
            yield f"the error for {words} has not been measured on real data", "it may be larger"


def _capped(origin: Origin, now: _Values, in_mix: bool) -> _Doubts:
    if (share := now.get(origin.share, 1)) < 1 and (in_mix or origin.share not in origin.given):
        fault = f"the job keeps to {float(100 * share):.0f} % of the slots, as in its log"
        what = "to leave that to the queues" if in_mix else "if nothing caps it"
        yield fault, f"set {origin.share} to 1 {what}"


def _overruled(origin: Origin) -> _Doubts:
    sizes = origin.nodes, origin.node_memory, origin.container_memory
    others = [name for name in sizes if name in origin.given]
    if others and origin.slots in origin.given & origin.derived:
        fault = f"{origin.slots} is set, so {listed(others)} cannot change the number of containers"
        yield fault, "set one or the other"


def _from_the_import(origin: Origin) -> _Doubts:
    if origin.logged.get(origin.partial):
        fault = "the model has only what ended of a run that was cut short or failed"
        yield fault, "it may predict too little, so import a whole run"
    if error := origin.logged.get(origin.fit_error):
        fault = f"the model was off by {float(100 * error):+.0f} % for the run that it came from"
        yield fault, "trust it less than the usual error says, or import another run"


def _in_a_mix(origin: Origin, now: _Values) -> _Doubts:
    if now.get(origin.warm) and now.get(origin.reuse) and origin.warm not in origin.given:
        fault = "each job finds its containers started already, as in the logged session"
        yield fault, f"set {origin.warm} to 0 if each is an application of its own"


def _misfits(origin: Origin, now: _Values) -> _Doubts:
    logged = origin.logged
    size = float(now.get(origin.container_memory, 0))
    used = float(logged.get(origin.memory_used, 0))
    heap = size * (1 if origin.framework == "mapreduce" else HEAP_SHARE)  # all that Tez counts
    if 0 < size < logged.get(origin.container_memory, 0):
        if heap < used:
            fault = (
                f"the logged tasks used up to {used:,.0f} MB, and a container has {size:,.0f} MB"
            )
            yield fault, "they may spill or be killed, which the model does not know"
        elif not used:
            fault = "containers are smaller than in the log, which does not say what tasks used"
            yield fault, "check that they fit, since the model knows no spills"
    first, last = origin.slow_start, origin.slow_start_max
    if now.get(first, 0) > logged.get(first, 1):
        fault = "the logged tasks fetched part of their input early, which a later start undoes"
        yield fault, "the model leaves that fetching out, and may predict too little"
    if now.get(first, 0) > now.get(last, 1) != logged.get(last):
        yield f"{last} is below {first}, and is raised to it", f"lower {first} too"
    if now.get(origin.split_min, 0) > now.get(origin.split_max, math.inf):
        fault = f"{origin.split_min} is above {origin.split_max}, and Tez would fail the query"
        yield fault, "set both"
    if now.get(origin.reuse) and origin.framework == "mapreduce":
        yield "MapReduce on YARN does not reuse containers", f"keep {origin.reuse} at 0"


def _too_far(origin: Origin, now: _Values) -> _Doubts:
    asked = {origin.slots: ("slots", "slots"), origin.data: ("data", "data")}
    for own in origin.vertices.values():
        if own.tasks in origin.given:
            asked[own.tasks] = own.tasks, _of_counts(origin)
        if own.data in origin.given - {origin.data}:
            asked[own.data] = own.data, "data"
    for variable, (what, kind) in asked.items():
        if origin.logged.get(variable) and variable in now:
            ratio = float(now[variable] / origin.logged[variable])
            most = _largest("factor", _KINDS[kind].sets + _KINDS[kind].reach)
            if not 1 / most <= ratio <= most:
                fault = f"{what} is {ratio:.3g} times the logged run's"
                yield fault, f"times were checked only up to a factor of {most:g}, so trust it less"
