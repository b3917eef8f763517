"""A `Job` as the text of its tags, so that reading the model gives the job again.

Task counts and the sizes of hosts become variables, which can then be set and swept.
"""

from fractions import Fraction
from typing import assert_never

from tez2gspn.metamodels import distributions as times
from tez2gspn.metamodels.application import IDLE_TIMEOUT, Movement, Vertex
from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.job import DEFAULT_QUEUE, Job
from tez2gspn.metamodels.workload import Closed, Once, Open
from tez2gspn.support.errors import Message, option
from tez2gspn.support.files import SIGNATURE
from tez2gspn.support.names import Names, identifier
from tez2gspn.transforms.to_uml.project import Sketch, Tags


class _Variables:
    """Declares variables, each under a name of its own."""

    def __init__(self, job: Job) -> None:
        self._names = Names(output.name for output in job.outputs)
        self.context: list[str] = []

    def declare(self, wanted: str, value: object) -> str:
        name = self._names.unique(identifier(wanted))
        self.context.append(f"in${name}={value}")
        return f"${name}"


def sketch_of(job: Job) -> Sketch:
    if len(job.hosts) > 1 and not all(host.name for host in job.hosts):
        fault = "a model cannot have unlimited cores beside a host"
        raise job.source.error(fault, "give each host a name and cores")
    variables = _Variables(job)
    hosts = {host.name: _host(job, host, variables) for host in job.cluster.hosts if host.name}
    tasks: dict[str, str] = {}
    for v in job.vertices:
        twins = [tasks[edge.producer] for edge in job.inputs_by(v, Movement.ONE_TO_ONE)]
        tasks[v.name] = twins[0] if twins else variables.declare(f"{v.name}_tasks", v.tasks)
    return Sketch(
        job.name,
        f"{SIGNATURE}.",
        variables.context,
        _scenario(job),
        hosts,
        {v.name: (v.host.name, _vertex(job, v, tasks[v.name])) for v in job.vertices},
        {
            (e.producer, e.consumer): _stated(
                dataMovementType=e.movement.value, hostDemand=_time(e.fetch)
            )
            for e in job.edges
        },
        _workload(job),
        job.initial_nodes,
        job.final_nodes,
    )


def omissions(job: Job) -> tuple[Message, ...]:
    """A warning for each part of the job that its model does not bring back."""
    used = {v.host.name for v in job.vertices} | ({job.hosts[0].name} if job.with_am else set())
    warnings = [
        host.source.says("no vertex runs on this host, so it is left out when the model is read")
        for host in job.hosts
        if host.name not in used
    ]
    if job.with_am:
        fault = "a model does not say whether its master is modelled"
        warnings.append(job.source.says(fault, f"load it with {option('with_am', True)}"))
    return tuple(warnings)


def _scenario(job: Job) -> Tags:
    application = job.application
    deadline = [f"(expr={_number(job.deadline)}, unit=s, source=req)"] if job.deadline else []
    start = job.workload.start if isinstance(job.workload, Once) else None
    return _stated(
        hostDemand=_time(job.startup),
        maxTaskParallelism=job.cap,
        amVirtualCores=application.master.cores,
        amMemory=application.master.memory,
        amStartTime=_time(application.master_start),
        containerReuse=application.reuse and "true",
        reuseTime=_time(application.reuse_time),
        idleTimeout=application.idle_timeout != IDLE_TIMEOUT and _number(application.idle_timeout),
        closeTime=_time(application.close_time),
        runVariation=application.run_variation,
        queue=job.queue != DEFAULT_QUEUE and job.queue,
        user=job.user,
        holdTime=_time(application.hold_time),
        submitTime=start,
        respT=[*deadline, *_outputs(job, "response_time")],
        throughput=_outputs(job, "throughput"),
    )


def _workload(job: Job) -> str:
    match job.workload:
        case Closed(users, think):
            return f"closed=(population={users}, extDelay=(expr={_number(think)}, unit=s))"
        case Open(rate):
            return f"open=(arrivalRate=(expr={_number(rate)}, unit=Hz))"
        case Once() | None:
            return ""
        case _:
            assert_never(job.workload)


def _host(job: Job, host: Host, variables: _Variables) -> Tags:
    def variable(name: str, value: float | None) -> str | None:
        wanted = name if len(job.hosts) == 1 else f"{host.name}_{name}"
        return None if value is None else variables.declare(wanted, _number(value))

    return _stated(
        nodes=variable("nodes", host.nodes),
        resMult=variable("cores", host.cores),
        memSize=variable("memory", host.memory),
        cntxtSwT=_time(host.launch),
        pooledNodes=host.pooled_nodes > 1 and host.pooled_nodes,
        heartbeat=_time(host.heartbeat),
        physicalCores=host.physical_cores and _number(host.physical_cores),
        masterAllowance=host.master_allowance and "true",
        utilization=_outputs(job, "utilization", host.name),
    )


def _vertex(job: Job, v: Vertex, tasks: str) -> Tags:
    low, high = map(_number, v.slow_start) if job.pacing(v) else (None, None)
    return _stated(
        parallelism=tasks,
        hostDemand=_time(v.time) or "0",
        virtualCores=v.cores,
        memory=v.memory,
        minSrcFraction=low,
        maxSrcFraction=high,
        taskWeights=v.weights and "{" + ", ".join(map(_number, v.weights)) + "}",
        cpuShare=v.cpu_share != 1 and _number(v.cpu_share),
        crowding=v.crowding and "{" + ", ".join(map(_number, v.crowding)) + "}",
        maxConcurrency=v.max_concurrency,
        releaseDelay=_time(v.release_delay),
        failureProbability=v.failure_probability,
        failureTime=v.failure_time and (_time(v.failure_time) or "0"),
    )


def _outputs(job: Job, measure: str, host: str = "") -> list[str]:
    texts = []
    for output in job.outputs:
        if (output.measure, output.host) == (measure, host):
            unit = f", unit={output.unit_name}" if output.unit_name else ""
            texts.append(f"(expr=${output.name}{unit}, statQ=mean, source=calc)")
    return texts


def _stated(**tags: object) -> Tags:
    """The tags that have a value. Nothing, zero and false are each tag's default."""
    return {name: v if isinstance(v, list) else str(v) for name, v in tags.items() if v}


def _time(time: times.Distribution) -> str | None:
    values = ", ".join(map(_number, times.parameters(time).values()))
    match time:
        case times.Deterministic(seconds):
            return f"(expr={values}, unit=s, statQ=determ)" if seconds else None
        case times.Exponential():
            return f"(expr={values}, unit=s, statQ=mean)"
        case times.Gamma() | times.Uniform() | times.Triangular() | times.Normal():
            return f"(expr={times.name_of(time)}({values}), unit=s, statQ=mean)"
        case _:
            assert_never(time)


def _number(value: float | Fraction) -> str:
    """The shortest text that is read back as the same number, such as 0.25 or 1/3."""
    decimal = repr(float(value)).removesuffix(".0")
    return str(value) if isinstance(value, Fraction) and Fraction(decimal) != value else decimal
