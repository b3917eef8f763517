"""A `Job` becomes a `Net`: one job at a time, on hosts that it has to itself."""

from collections.abc import Mapping

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.measures import Measures
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.metamodels.workload import Once
from tez2gspn.transforms.to_net import measures
from tez2gspn.transforms.to_net.builder import NetBuilder, one, total
from tez2gspn.transforms.to_net.copies import for_load
from tez2gspn.transforms.to_net.dag import Pool, build_dag, end_column, vary_runs
from tez2gspn.transforms.to_net.patterns import p1_scenario as p1
from tez2gspn.transforms.to_net.patterns import p7_host as p7
from tez2gspn.transforms.to_net.patterns.p10_one_to_one import keep_lanes
from tez2gspn.transforms.to_net.patterns.p11_heartbeat import end_of_pause, heartbeat
from tez2gspn.transforms.to_net.patterns.p15_master import start_master
from tez2gspn.transforms.to_net.patterns.ports import Heartbeat, Supply


def to_net(
    subject: Job | Mix, unfold: bool = False, copies: Mapping[str, int] | None = None
) -> Net:
    """`unfold` keeps a lane for each task of a one-to-one edge. `copies` are by class."""
    if isinstance(subject, Job):
        return _job_to_net(subject, unfold)
    from tez2gspn.transforms.to_net.mix import mix_to_net  # on use, for a quicker start

    return mix_to_net(subject, unfold, copies or for_load(subject))


def _job_to_net(job: Job, unfold: bool) -> Net:
    if isinstance(job.workload, Once):
        raise job.source.error("a start time has a meaning only in a mix", "leave it out")
    unfolded, net = keep_lanes(job, unfold), NetBuilder()
    scenario = net.box(job.name, column=-1, prefixed=False)
    submission = job.workload and p1.workload(scenario, job.source, job.workload)
    first_of_job = len(net.drafts)
    p_ini, t_ini = p1.scenario(scenario, job)
    begun = start_master(scenario, job, t_ini) if job.with_am else t_ini
    started, cap = p1.start_up(scenario, job, begun), p1.task_cap(scenario, job)

    hosts, beats, pools = [], [], {}
    for h in job.hosts:
        box, sizes = net.box(h.name or "cluster", column=-1), job.sizes_on(h)
        hosts.append(p7.host(box, h, sizes))
        beats.append(heartbeat(box, h))
        demand = p7.demand(box, job, h, cap, by_size=job.application.reuse and len(sizes) > 1)
        pools[h.name] = Pool(box, _supply(hosts[-1], beats[-1]), demand)
    if job.with_am:  # its room is reserved, but its grant makes the host pause
        t_ini.take(beats[0].permit).put(beats[0].spent)

    end = net.box("end", end_column(job), prefixed=False)
    dag = build_dag(net.box, end, job, started, cap, pools, unfolded, is_alone=True)
    dag.t_end.put(one(p_ini))
    for h, beat in zip(job.hosts, beats, strict=True):
        end_of_pause(pools[h.name].box, h, beat, dag.ending)
    vary_runs(job, t_ini, net.drafts[first_of_job:])

    wait = None
    if submission:
        t_ini.take(one(submission.queue))
        dag.t_end.put(submission.leaves)
        wait = measures.span(("queueing_time",), submission.submit, t_ini)
    run = measures.span(("response_time",), t_ini, dag.t_end, continues=wait, primary=True)
    declared = Measures(
        spans=(*filter(None, [wait]), run, *measures.vertex_spans((), t_ini, dag)),
        rewards=(
            *(reward for host in hosts for reward in measures.host_rewards(host, [dag])),
            *measures.vertex_rewards((), [dag]),
        ),
        facts=tuple(measures.vertex_facts(job)),
    )
    return net.freeze(job.name, declared, job.source)


def _supply(host: p7.Resources, beat: Heartbeat) -> Supply:
    return Supply(
        room=host.room,
        takes={size: total(room, beat.permit) for size, room in host.room.items()},
        puts=dict.fromkeys(host.room, beat.spent),
        returns=host.room,
        releases=host.room,
        permit=beat.permit,
        after_eviction=beat.permit,
    )
