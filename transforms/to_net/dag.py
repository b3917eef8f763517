"""One job's subnet, from its start to its end: the order in which the patterns apply to a DAG."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tez2gspn.metamodels.application import Movement, Vertex
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Arcs, DelayFactor
from tez2gspn.transforms.to_net.builder import Box, Draft, one, summed, times, total
from tez2gspn.transforms.to_net.patterns import p12_reuse as p12
from tez2gspn.transforms.to_net.patterns.p2_p6_initial_final_nodes import (
    end_of_job,
    final_node,
    initial_node,
)
from tez2gspn.transforms.to_net.patterns.p3_vertex import vertex
from tez2gspn.transforms.to_net.patterns.p4_p5_concatenation import (
    fork_outputs,
    join_inputs,
    mark_ended,
    mark_ready,
)
from tez2gspn.transforms.to_net.patterns.p8_p9_broadcast_scatter_gather import (
    EarlyLaunch,
    all_to_all,
    launch_early,
    slow_start,
)
from tez2gspn.transforms.to_net.patterns.p10_one_to_one import one_to_one
from tez2gspn.transforms.to_net.patterns.p13_throttle import throttle
from tez2gspn.transforms.to_net.patterns.ports import (
    Acquisition,
    Cap,
    Containers,
    Demand,
    Supply,
    Tasks,
)
from tez2gspn.transforms.to_net.priorities import Priority


@dataclass(frozen=True)
class Pool:
    """One job's dealings with one host, and the box that they are drawn in."""

    box: Box
    supply: Supply
    demand: Demand


@dataclass(frozen=True)
class BuiltVertex:
    tasks: Tasks
    finish: Draft
    early: list[EarlyLaunch] = field(default_factory=list)


@dataclass(frozen=True)
class BuiltDag:
    """`ending` is enabled just before `t_end` fires. `gone` gives up the last containers."""

    vertices: Mapping[str, BuiltVertex]
    t_end: Draft
    ending: Arcs
    gone: Draft
    spares: Mapping[str, p12.Spares]


def build_dag(
    box: Callable[[str, int], Box],
    end_box: Box,
    job: Job,
    started: Draft,
    cap: Cap,
    pools: Mapping[str, Pool],
    unfolded: set[str],
    is_alone: bool = False,
    lingering: tuple[Arcs, Draft] | None = None,
) -> BuiltDag:
    """`box` makes a box from a label and a column. `started` fires when start-up is over."""
    spares = {}
    for h in job.hosts:
        if job.application.reuse and (pool := pools.get(h.name)):
            spares[h.name] = p12.spares(pool.box, job, h, pool.supply, pool.demand, cap)
    built: dict[str, BuiltVertex] = {}
    producers: dict[str, Tasks] = {}
    all_tasks: dict[str, Arcs] = {}  # what releases the whole of a vertex
    leftovers: list[Arcs] = []
    rank = 0
    for v in job.vertices:
        containers = _containers(job, v, pools[v.host.name], spares.get(v.host.name), cap)
        own = box(v.name, job.depth[v.name] + 1)
        producers[v.name] = tasks = vertex(own, job, v, containers, rank, v.name in unfolded)
        rank += len(tasks.lanes)

        gathered = job.inputs_by(v, Movement.BROADCAST, Movement.SCATTER_GATHER)
        ended = summed(all_to_all(e, built[e.producer].finish, tasks) for e in gathered)
        opened = join_inputs(job, tasks, ended) if ended else None
        is_paired, is_early = job.inputs_by(v, Movement.ONE_TO_ONE), job.launches_early(v)
        ready = mark_ready(job, tasks, opened) if opened and (is_paired or is_early) else None
        leftovers.append(one(ready))
        early = [
            launch_early(job, tasks, lane, containers, ready)
            for lane in tasks.lanes
            if ready and is_early
        ]
        at_once = not is_paired and not (is_early and v.slow_start[0] < v.slow_start[1])
        released = throttle(tasks, [each.asking for each in early or tasks.lanes], at_once)
        if is_paired:
            one_to_one(job, tasks, producers, ready, released)
        elif is_early:
            leftovers.append(slow_start(job, tasks, producers, started, released))
        else:
            counts = (lane.tasks for lane in tasks.lanes)
            all_tasks[v.name] = summed(map(times, counts, released))
            if opened:
                opened.put(all_tasks[v.name])
        built[v.name] = BuiltVertex(tasks, fork_outputs(job, tasks), early)

    working = {
        place: tasks.vertex
        for tasks in producers.values()
        for lane in tasks.lanes
        for place in lane.working
    }
    end_box.net.contention.add(job, working)
    for node in job.initial_nodes:
        initial_node(box(node.name, 0), node, started, summed(all_tasks[r] for r in node.vertices))
    reached = summed(
        final_node(
            box(node.name, end_box.column - 1), node, [built[s].finish for s in node.vertices]
        )
        for node in job.final_nodes
    )
    leftovers += (mark_ended(job, b.tasks, b.finish) for b in built.values() if not b.finish.puts)
    t_end, ending = end_of_job(end_box, job, reached, summed(leftovers), is_alone)
    holding, gone = lingering or ({}, t_end)
    t_end.put(holding)
    last = dict(gone.takes) if lingering else ending
    for name, found in spares.items():
        p12.end_of_spares(pools[name].box, job, found, pools[name].supply, last)
    return BuiltDag(built, t_end, ending, gone, spares)


def end_column(job: Job) -> int:
    """The column of the drawing that is right of the vertices and the final nodes."""
    return max(job.depth.values()) + 3


def vary_runs(job: Job, t_ini: Draft, drafts: list[Draft]) -> None:
    """Put one factor, which `t_ini` draws for each job, on the job's own times among `drafts`."""
    if cv := job.application.run_variation:
        for draft in drafts:
            if draft.delay and draft.is_the_jobs_own:
                draft.delay_factor = DelayFactor(cv, t_ini.id)


def _containers(job: Job, v: Vertex, pool: Pool, spares: p12.Spares | None, cap: Cap) -> Containers:
    size, supply, demand = v.container, pool.supply, pool.demand
    new = Acquisition(
        None,
        "",
        ("launching", "launch"),
        v.host.launch,
        takes=total(supply.takes[size], one(cap.free)),
        puts=supply.puts[size],
        start=Priority.START,
        prelaunch=supply.prelaunch,
    )
    return Containers(
        acquisitions=(new, p12.in_spare(job, spares[size], cap)) if spares else (new,),
        ended=total(spares[size] if spares else supply.releases[size], one(cap.free)),
        killed=total(supply.returns[size], one(cap.free)),
        ready=demand.ready[size],
        early=demand.early[size],
        waiting=demand.waiting,
        cap=cap,
        supply=supply,
    )
