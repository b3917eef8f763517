"""A `Job` becomes a `Net`: the order in which the patterns apply, and the net's measures."""

from tez2gspn.metamodels.job import Job, Movement
from tez2gspn.metamodels.net import HostMeasure, Measures, Net, VertexMeasure
from tez2gspn.transforms.to_net.builder import NetBuilder, Step
from tez2gspn.transforms.to_net.patterns.p1_scenario import scenario
from tez2gspn.transforms.to_net.patterns.p2_initial_node import initial_node
from tez2gspn.transforms.to_net.patterns.p3_vertex import vertex
from tez2gspn.transforms.to_net.patterns.p4_p5_concatenation import fork_outputs, join_inputs
from tez2gspn.transforms.to_net.patterns.p6_final_node import final_nodes
from tez2gspn.transforms.to_net.patterns.p7_host import host
from tez2gspn.transforms.to_net.patterns.p8_p9_broadcast_scatter_gather import (
    all_to_all,
    slow_start,
)
from tez2gspn.transforms.to_net.patterns.p10_one_to_one import keep_lanes, one_to_one
from tez2gspn.transforms.to_net.patterns.ports import Tasks


def to_net(job: Job, unfold: bool = False) -> Net:
    net = NetBuilder()
    unfolded = keep_lanes(job, unfold)
    early_hosts = {v.host.name for v in job.vertices if job.launches_early(v)}

    p1 = scenario(net, job)
    pools = {h.name: host(net, h, p1, h.name in early_hosts) for h in job.hosts}
    tasks: dict[str, Tasks] = {}
    rank = 0
    for v in job.vertices:
        tasks[v.name] = this = vertex(net, job, v, pools[v.host.name], rank, v.name in unfolded)
        rank += len(this.lanes)
        for edge in job.inputs_by(v, Movement.BROADCAST, Movement.SCATTER_GATHER):
            all_to_all(net, edge, tasks[edge.producer], this)
        join_inputs(net, job, this, p1)
        if job.inputs_by(v, Movement.ONE_TO_ONE):
            one_to_one(net, job, this, tasks)
        elif job.launches_early(v):
            slow_start(net, job, this, tasks, p1)
    for node in job.initial_nodes:
        initial_node(net, node, p1, tasks)
    t_end = final_nodes(net, job, p1, tasks)
    finish = {name: fork_outputs(net, job, this) for name, this in tasks.items()}

    measures = Measures(
        begin=p1.t_ini.id,
        end=t_end.id,
        hosts=tuple(
            HostMeasure(name, pool.host.cores, pool.cores, pool.host.memory, pool.memory)
            for name, pool in pools.items()
            if pool.cores and pool.host.cores
        ),
        vertices=tuple(_measure(job, this, finish[name]) for name, this in tasks.items()),
        submit=p1.submit.id if p1.submit else None,
        queue=p1.queue,
    )
    return net.freeze(job.name, measures, job.source)


def _measure(job: Job, tasks: Tasks, finish: Step) -> VertexMeasure:
    v, lanes = tasks.vertex, tasks.lanes
    return VertexMeasure(
        v.name,
        v.tasks,
        v.cores,
        v.host.name,
        producers=tuple(edge.producer for edge in job.inputs[v.name]),
        start=tuple(step.id for step in (*(lane.start for lane in lanes), *tasks.prelaunches)),
        end=finish.id,
        phases={
            "waiting": (*(lane.queued for lane in lanes), *tasks.released),
            "preparing": tuple(place for lane in lanes for place in lane.preparing),
            "idle": tuple(lane.idle for lane in lanes if lane.idle),
            "working": tuple(lane.working for lane in lanes),
        },
    )
