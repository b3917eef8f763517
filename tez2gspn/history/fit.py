"""Runs of one job become the sketch of a model, with variables for what a user can change."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from tez2gspn.hadoop.frameworks import TEZ
from tez2gspn.history.fitting import containers, growth, release, work
from tez2gspn.history.fitting.cluster import Cluster, Shared
from tez2gspn.history.fitting.contention import Contention, Sharing
from tez2gspn.history.fitting.counts import Counts
from tez2gspn.history.fitting.draft import Draft, fixed, known, number
from tez2gspn.history.fitting.failures import Failures
from tez2gspn.history.fitting.fixed import FixedCosts
from tez2gspn.history.fitting.holds import Hold, holds
from tez2gspn.history.fitting.overheads import Overheads
from tez2gspn.history.fitting.samples import Sample, comparable
from tez2gspn.history.observed import HEAVY_DATA, Observed, is_cross_product
from tez2gspn.support.errors import listed
from tez2gspn.support.graphs import depths
from tez2gspn.support.names import Names, identifier
from tez2gspn.transforms.to_uml.project import Sketch, Tags

_HOST = "cluster"
_MOVEMENTS = {"ONE_TO_ONE": "OneToOne", "BROADCAST": "Broadcast", "SCATTER_GATHER": "ScatterGather"}


def fit(
    runs: Sequence[Observed], others: Sequence[Observed] = (), shared: Shared | None = None
) -> tuple[Sketch, list[str]]:
    """The sketch, and notes on what it assumes. It has the first run's cluster, counts and data.

    `others` are runs of any job, which may show more of that cluster. On a `shared` one, other
    runs will be beside these again: so every wait for those is left out, and tasks keep the times
    that they had in their company.
    """
    first, names = runs[0], Names()
    draft = Draft({name: names.unique(identifier(name)) for name in first.vertices})
    cluster, origin = Cluster(runs, others, draft, shared), f"Imported from {_ids(runs)}."
    costs = [containers.costs(run, shared.grant if shared else None) for run in runs]
    loads = [
        Contention(run, own, cluster.nodes if run is first else max(run.run.nodes, 1))
        for run, own in zip(runs, costs, strict=True)
    ]
    if shared:
        for load in loads:
            load.cores = 0
        sharing = dict.fromkeys(first.vertices, Sharing())
    else:
        sharing = {name: loads[0].sharing(name) for name in first.vertices}
    cluster.declare_cores(loads[0].cores)
    by_run = [
        [Sample(load.alone(name, sharing[name]), run.vertices[name]) for name in first.vertices]
        for run, load in zip(runs, loads, strict=True)
    ]
    kept = _comparable(runs, by_run, draft)
    runs, costs = list(compress(runs, kept)), list(compress(costs, kept))
    samples = {
        name: [own[at] for own in compress(by_run, kept)] for at, name in enumerate(first.vertices)
    }

    held = holds(runs)
    growth.declare_data(first, draft)
    overheads = Overheads(runs, costs, draft)
    counts = Counts(first, cluster.slots, draft)
    fixed_costs = FixedCosts(first, samples, cluster.slots, draft)
    failures = Failures(runs, overheads.relaunch, draft)
    slow_starts = release.slow_starts(runs, held, draft)
    waits = {(hold.behind, name): "BROADCAST" for name, hold in held.items() if hold.behind}
    edges = waits | first.edges

    vertices: dict[str, Tags] = {}
    for name in _in_rank_order(first, edges):
        tasks = counts.variable(name)
        if not draft.vertices[name].reads_table and first.data_of_the_longest(name) >= HEAVY_DATA:
            draft.of_vertex(name, heavy_key=True)
        vertices[name] = {
            "parallelism": tasks,
            **work.times(name, samples[name], fixed_costs.declare(name), draft),
            **sharing[name].tags(),
            **cluster.vertex(name),
            **slow_starts.get(name, {}),
            **({"releaseDelay": fixed(held[name].delay)} if name in held else {}),
            **_cap(first, name, cluster, draft),
            **failures.vertex(name, f"${draft.vertices[name].work}/{tasks}"),
        }
    scenario = {**cluster.scenario(), **overheads.scenario()}
    scenario["runVariation"] = number(work.run_variation(samples))
    _declare_facts(runs, draft)

    notes = [*draft.notes, fixed_costs.note(), *counts.notes(), *_notes_on_edges(first, held)]
    sketch = Sketch(
        first.run.id,
        " ".join([origin, "Work is in seconds, and memory in MB.", *notes]),
        [f"in${name}={value}" for name, value in draft.variables.items()],
        scenario,
        {_HOST: {**cluster.host(), **overheads.host()}},
        {name: (_HOST, tags) for name, tags in vertices.items()},
        {
            e: {"dataMovementType": _MOVEMENTS.get(kind, "ScatterGather")}
            for e, kind in edges.items()
        },
        origin=draft.origin(first.run.configuration.framework.name),
    )
    return sketch, notes


def _ids(runs: Iterable[Observed]) -> str:
    return listed(run.run.id for run in runs)


def _comparable(runs: Sequence[Observed], samples: list[list[Sample]], draft: Draft) -> list[bool]:
    kept = comparable(runs, samples)
    if apart := [run for run, is_kept in zip(runs, kept, strict=True) if not is_kept]:
        draft.notes.append(
            f"The times of {_ids(apart)} are left out: the set-up was not the first run's, and "
            "the same tasks took far longer or shorter."
        )
    return kept


def _cap(run: Observed, name: str, cluster: Cluster, draft: Draft) -> Tags:
    caps = [str(cap)] if (cap := run.run.configuration.concurrency(name)) else []
    if name == "Map" and run.run.framework == "mapreduce" and "Reduce" in run.vertices:
        caps.append(release.maps_beside_reducers(run.run, cluster, draft))
    if not caps:
        return {}
    return {"maxConcurrency": caps[0] if len(caps) == 1 else f"min({', '.join(caps)})"}


def _declare_facts(runs: Sequence[Observed], draft: Draft) -> None:
    """No tag uses these. They are for warnings and advice."""
    first = runs[0].run
    if (framework := first.configuration.framework) is not TEZ:
        draft.declare(framework.name, 1)  # a released name; the origin is what counts
    if not runs[0].is_whole:
        draft.declare("partial", 1)
    if first.is_hive_4:
        draft.declare("hive_version", 4)
    if buffer := first.settings.get(framework.sort_buffer):
        draft.declare("sort_buffer", buffer)
    vertices = [vertex for run in runs for vertex in run.run.vertices.values()]
    used = (known(v.attempts.counters.physical_memory_bytes).max(initial=0) for v in vertices)
    if most := max(used):
        draft.declare("memory_used", np.ceil(most / 2**20))


def _in_rank_order(run: Observed, edges: dict[tuple[str, str], str]) -> list[str]:
    """Tez serves vertices of equal depth in plan order; before 0.8.4, in no set order."""
    depth = depths(run.vertices, edges)
    ties = {name: float(position) for position, name in enumerate(run.run.vertices)}
    if not run.run.ranks_by_id:
        ties = {name: float(np.nanmedian(tasks.start)) for name, tasks in run.vertices.items()}
    return sorted(run.vertices, key=lambda name: (depth[name], ties[name]))


def _notes_on_edges(run: Observed, held: dict[str, Hold]) -> list[str]:
    notes = [
        f"The union of {listed(some)} is one edge from each member." for some in run.run.unions
    ]
    if custom := [f"{p} -> {c}" for (p, c), kind in run.edges.items() if kind not in _MOVEMENTS]:
        notes.append(f"The custom edge {listed(custom)} is taken as scatter-gather.")
    if products := [name for name in run.vertices if is_cross_product(run.run.vertices[name])]:
        notes.append(
            f"{listed(products)} is a cross product, whose tasks need only their own chunks. In "
            "the model they wait for all, so it may predict too much."
        )
    notes += [
        f"{name} began just after {hold.behind} had ended, as under dynamic partition pruning. "
        "The model makes it wait for that on any cluster. If its splits were only slow to compute, "
        "that is wrong for other clusters; importing several runs together can tell the two apart."
        for name, hold in held.items()
        if hold.behind
    ]
    return notes
