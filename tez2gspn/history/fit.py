"""Runs of one DAG become the sketch of a model, with variables for its knobs."""

import math
from collections.abc import Sequence

import numpy as np

from tez2gspn.history import release
from tez2gspn.history.observed import Observed
from tez2gspn.history.run import Floats
from tez2gspn.support.errors import listed
from tez2gspn.support.names import Names, identifier
from tez2gspn.transforms.to_uml.project import Sketch, Tags

_MOVEMENTS = {"ONE_TO_ONE": "OneToOne", "BROADCAST": "Broadcast"}


def fit(runs: Sequence[Observed]) -> tuple[Sketch, list[str]]:
    """The sketch, and notes on what it assumes."""
    first = runs[0]
    notes, names = _assumptions(runs), Names(["slots"])
    context, vertices, tasks_of = [f"in$slots={first.slots}"], {}, _shared_counts(first)
    prefix = {name: names.unique(identifier(name)) for name in first.vertices}
    planned = first.run.vertices
    inputs: dict[str, set[str]] = {name: set() for name in first.vertices}
    for (_, consumer), kind in first.edges.items():
        inputs[consumer].add(kind)

    for name in _in_rank_order(first):
        count, work, cv = _work([run.vertices[name].work for run in runs])
        tasks, total = f"${prefix[tasks_of[name]]}_tasks", f"${prefix[name]}_work"
        context += [f"in{tasks}={count}"] * (tasks_of[name] == name) + [f"in{total}={work:.3f}"]
        mean = f"{total}/{tasks}"
        tags = {"parallelism": tasks, "hostDemand": _duration(mean, f"({cv:.4f}*{mean})")}
        if inputs[name] and "ONE_TO_ONE" not in inputs[name]:
            (low, high), inferred = release.fractions(planned[name], runs)
            tags |= {"minSrcFraction": f"{low:.4g}", "maxSrcFraction": f"{high:.4g}"}
            if inferred:
                notes.append(
                    f"The slow start of {name}, from {low:g} to {high:g}, is read off its release "
                    "times, since the log's settings do not explain them."
                )
        vertices[name] = "cluster", tags

    edges = {
        ends: {"dataMovementType": _MOVEMENTS.get(kind, "ScatterGather")}
        for ends, kind in first.edges.items()
    }
    scenario, host = _scenario_and_host(runs)
    origin = f"Imported from {listed(run.run.id for run in runs)}. Work is in seconds."
    comment = " ".join([origin, *notes])
    sketch = Sketch(first.run.id, comment, context, scenario, {"cluster": host}, vertices, edges)
    return sketch, notes


def _scenario_and_host(runs: Sequence[Observed]) -> tuple[Tags, Tags]:
    launch, deviation, startup = _overheads(runs)
    cores, memory = _container(runs[0])
    settings = runs[0].run.settings
    scenario: Tags = {
        "hostDemand": f"(expr={startup:.3f}, unit=s, statQ=determ)",
        "taskVirtualCores": str(cores),
        "taskMemory": str(memory),
        "amVirtualCores": str(_size(settings, ["tez.am.resource.cpu.vcores"], 1)),
        "amMemory": str(_size(settings, ["tez.am.resource.memory.mb"], 1024)),
    }
    # cntxtSwT holds one value, so its spread goes in a gamma().
    spread = min(launch, deviation) > 1e-3
    law = f"gamma({(launch / deviation) ** 2:.4g}, {launch:.3f})" if spread else f"{launch:.3f}"
    host: Tags = {
        "resMult": "$slots" if cores == 1 else f"{cores}*$slots",
        "memSize": f"(expr={memory}*$slots, unit=MB)",
        "cntxtSwT": f"(expr={law}, unit=s, statQ={'mean' if spread else 'determ'})",
    }
    return scenario, host


def _duration(mean: str, deviation: str) -> list[str]:
    return [
        f"(expr={mean}, unit=s, statQ=mean)",
        f"(expr={deviation}*{deviation}, unit=s, statQ=variance)",
    ]


def _work(runs: list[Floats]) -> tuple[int, float, float]:
    """The tasks, their total work, and the coefficient of variation of one task's."""
    count = round(float(np.mean([len(work) for work in runs])))
    total = float(np.mean([np.nanmean(work) * len(work) for work in runs]))
    times = np.concatenate([work * len(work) for work in runs])
    return count, total, float(np.nanstd(times) / total) if total else 0.0


def _overheads(runs: Sequence[Observed]) -> tuple[float, float, float]:
    """The launch time's mean and deviation, and the start-up time.

    The first containers must be asked of YARN, and take longer than later ones. What they take
    beyond a launch is paid once, so it counts as start-up.
    """
    later = np.concatenate([run.launches[run.slots :] for run in runs])
    if np.isnan(later).all():  # one wave: its launches are all there is to go by
        later = np.concatenate([run.launches for run in runs])
    later = later[~np.isnan(later)]
    mean, deviation = (float(later.mean()), float(later.std())) if len(later) else (0.0, 0.0)
    first_start = float(np.mean([run.first_start for run in runs]))
    return mean, deviation, max(first_start - mean, 0.0)


def _container(run: Observed) -> tuple[int, int]:
    """Cores and memory, which YARN rounds up to a multiple of its smallest container."""
    settings = run.run.settings
    cores, memory = ["tez.task.resource.cpu.vcores"], ["tez.task.resource.memory.mb"]
    if run.run.is_hive:
        cores = ["hive.tez.cpu.vcores", "mapreduce.map.cpu.vcores"]
        memory = ["hive.tez.container.size", "mapreduce.map.memory.mb"]
    step = _size(settings, ["yarn.scheduler.minimum-allocation-mb"], 1)
    return _size(settings, cores, 1), math.ceil(_size(settings, memory, 1024) / step) * step


def _size(settings: dict[str, float], keys: list[str], default: int) -> int:
    return next((int(settings[key]) for key in keys if 1 <= settings.get(key, 0) < 2**31), default)


def _in_rank_order(run: Observed) -> list[str]:
    """Tez serves vertices of equal depth in plan order; before 0.8.4, in no set order."""
    depth = dict.fromkeys(run.vertices, 0)
    position = {name: number for number, name in enumerate(run.vertices)}
    for producer, consumer in sorted(run.edges, key=lambda ends: position[ends[1]]):
        depth[consumer] = max(depth[consumer], depth[producer] + 1)
    ties = {name: float(number) for number, name in enumerate(run.run.vertices)}
    if not run.run.ranks_by_id:
        ties = {name: float(np.nanmedian(tasks.start)) for name, tasks in run.vertices.items()}
    return sorted(run.vertices, key=lambda name: (depth[name], ties[name]))


def _shared_counts(run: Observed) -> dict[str, str]:
    """For each vertex, the one whose variable holds its tasks: one-to-one ends share theirs."""
    owner = {name: name for name in run.vertices}
    for (producer, consumer), kind in run.edges.items():
        if kind == "ONE_TO_ONE":
            kept, merged = owner[producer], owner[consumer]
            owner = {name: kept if old == merged else old for name, old in owner.items()}
    return owner


def _assumptions(runs: Sequence[Observed]) -> list[str]:
    first, notes = runs[0], []
    for members in first.run.unions:
        notes.append(f"The union of {listed(members)} is one edge from each member.")
    known = *_MOVEMENTS, "SCATTER_GATHER"
    if custom := [f"{p} -> {c}" for (p, c), kind in first.edges.items() if kind not in known]:
        notes.append(f"The custom edge {listed(custom)} is taken as scatter-gather.")
    if not first.was_full:
        notes.append(f"No task waited for a slot, so there may have been more than {first.slots}.")
    if others := sorted({run.slots for run in runs} - {first.slots}):
        notes.append(
            f"The model has the first run's slots; other runs had {listed(map(str, others))}."
        )
    if first.run.settings.get("tez.am.vertex.max-task-concurrency", 0) > 0:
        notes.append("The run capped the tasks of each vertex, and the model does not.")
    return notes
