"""The levers of a drawn model, whose variables can mean anything.

Each change is first made to the job itself. Then the variables that make it are looked for, by
what each of them does to the job. Where there are none, its tags are set as `ELEMENT.TAG`.

A host without `nodes` is paid for as one node, and as two when its cores are doubled.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

from tez2gspn.metamodels.application import Movement
from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.distributions import Distribution, parameters
from tez2gspn.metamodels.job import Job
from tez2gspn.questions.advice import moves, tasks
from tez2gspn.questions.advice.moves import Lever, Move
from tez2gspn.questions.advice.subject import Subject, Values
from tez2gspn.support.errors import Tez2GspnError, listed

Edit = Callable[[Job], Job]
Tags = dict[tuple[str, str], float]
"""Numbers by the name of an element and of its tag."""

_MOST_VARIABLES = 100
_TIME = "hostDemand"


def drawn_levers(subject: Subject) -> Iterator[Lever]:
    job, variables = subject.job, _Variables(subject)
    caveat = "This assumes that the vertex's work divides evenly among its tasks."
    seen: set[frozenset[str]] = set()
    for vertex in tasks.longest(subject.result, job.vertices):
        if (names := _joined(job, vertex.name)) not in seen:
            seen.add(names)
            targets = subject.targets([vertex])
            if any(tasks.is_skewed(job.vertex[name]) for name in names):
                # The model would divide a heavy task, which more tasks do not.
                targets = [count for count in targets if count < vertex.tasks]
            edits = [partial(_divided, names, n) for n in targets]
            yield [variables.fill(Move("parallelism", {}, caveat=caveat, edit=e)) for e in edits]
    if not job.application.reuse and any(v.host.launch.mean for v in job.vertices):
        yield [variables.fill(moves.reuse(job, {}, partial(replace, reuse=True)))]
    if shuffles := [v for v in job.vertices if _is_shuffle(job, v.name)]:
        starts = moves.tez_slow_starts(sum(shuffles[0].slow_start) / 2)
        yield [variables.fill(replace(m, edit=partial(_released, lo, hi))) for lo, hi, m in starts]
    if caps := [cap for cap in (job.cap, *(v.max_concurrency for v in job.vertices)) if cap]:
        yield [variables.fill(replace(moves.uncapped(min(caps)), settings={}, edit=_uncapped))]
    if hosts := [host for host in job.hosts if host.cores]:
        unit = "nodes" if all(host.nodes for host in hosts) else "cores"
        now = sum((host.nodes if unit == "nodes" else host.total_cores) or 0 for host in hosts)
        action = f"Run on twice the {now:,} {unit}"
        yield [variables.fill(Move("nodes", {}, action=action, edit=_doubled))]


def _joined(job: Job, name: str) -> frozenset[str]:
    """The vertex, and those whose count one-to-one edges tie to it."""
    ties = [{e.producer, e.consumer} for e in job.edges if e.movement is Movement.ONE_TO_ONE]
    names = {name}
    while more := [ends for ends in ties if len(ends & names) == 1]:
        names = names.union(*more)
    return frozenset(names)


def _is_shuffle(job: Job, name: str) -> bool:
    return any(edge.movement is Movement.SCATTER_GATHER for edge in job.pacing(job.vertex[name]))


def _divided(names: frozenset[str], count: int, job: Job) -> Job:
    vertices = (job.vertex[name] for name in names)
    spread = (tasks.with_mean(v, v.time.mean * v.tasks / count) for v in vertices)
    return tasks.with_vertices(job, (replace(v, tasks=count) for v in spread))


def _released(low: float, high: float, job: Job) -> Job:
    first, last = Fraction(str(low)), Fraction(str(high))
    shuffles = (v for v in job.vertices if _is_shuffle(job, v.name))
    return tasks.with_vertices(
        job, (replace(v, min_fraction=first, max_fraction=last) for v in shuffles)
    )


def _uncapped(job: Job) -> Job:
    free = (replace(v, max_concurrency=None) for v in job.vertices)
    job = tasks.with_vertices(job, free)
    return replace(job, application=replace(job.application, cap=None))


def _doubled(job: Job) -> Job:
    def twice(host: Host) -> Host:
        if host.nodes:
            return replace(host, nodes=2 * host.nodes)
        cores, memory = host.cores and 2 * host.cores, host.memory and 2 * host.memory
        nodes = 2 * host.pooled_nodes if host.pooled_nodes > 1 else 1
        return replace(host, cores=cores, memory=memory, pooled_nodes=nodes)

    return tasks.with_hosts(job, map(twice, job.cluster.hosts))


def _tags(job: Job) -> Tags:
    tags: Tags = {(job.name, "containerReuse"): job.application.reuse}
    tags[job.name, "maxTaskParallelism"] = job.cap or 0
    for h in job.hosts:
        sizes = {"nodes": h.nodes, "resMult": h.cores, "memSize": h.memory}
        tags |= {(h.name, tag): size or 0 for tag, size in sizes.items()}
    for v in job.vertices:
        low, high = map(float, v.slow_start)
        own = {"parallelism": v.tasks, _TIME: v.time.mean, "maxConcurrency": v.max_concurrency or 0}
        own |= {"minSrcFraction": low, "maxSrcFraction": high}
        tags |= {(v.name, tag): value for tag, value in own.items()}
    return tags


def _setting(key: tuple[str, str]) -> str:
    """`ELEMENT.TAG`, without the blanks at which a shell would split it."""
    return ".".join(key).replace(" ", "_")


def _typed(value: float) -> float:
    rounded = value if float(value).is_integer() else float(f"{value:.6g}")
    return int(rounded) if float(rounded).is_integer() else rounded


def _moves_only_the_mean(made: Distribution, wanted: Distribution) -> bool:
    """As a variable does where the variance beside it is a number."""
    same = partial(math.isclose, rel_tol=1e-4)
    pairs = zip(parameters(made).values(), parameters(wanted).values(), strict=False)
    return same(made.mean, wanted.mean) and not all(same(*pair) for pair in pairs)


class _Variables:
    """What each variable moves. One that moves anything else too is of no use here."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._now = subject, _tags(subject.job)
        self._moves: dict[str, Tags] = {}
        for name in list(subject.job.variables)[:_MOST_VARIABLES]:
            value = subject.values[name]
            for other in 2 * value or 1, value / 2:  # a share or a switch cannot always be doubled
                with suppress(Tez2GspnError):
                    self._moves[name] = self._changes(subject.job_with({name: other}))
                    break

    def fill(self, move: Move) -> Move:
        """The move with values in place of its edit, if any values make it."""
        assert move.edit
        wanted = self._changes(goal := move.edit(self._subject.job))
        for way in self._by_variables, self._by_tags:
            with suppress(Tez2GspnError):
                if (values := way(wanted)) and self._gives(values, goal):
                    return replace(move, values=values, edit=None)
        edits = (f"{tag} of {name} as {value:.6g}" for (name, tag), value in wanted.items())
        how = f"The model would have {listed(edits, 6)}."
        return replace(move, caveat=f"{move.caveat} {how}".strip())

    def _by_variables(self, wanted: Tags) -> Values:
        left, values = dict(wanted), {}
        for name, moved in sorted(self._moves.items(), key=lambda pair: -len(pair[1])):
            if moved and moved.keys() <= left.keys():
                tag, now = next(iter(moved)), self._subject.values[name]
                new = now * left[tag] / self._now[tag] if now and self._now[tag] else left[tag]
                values[name] = _typed(new)
                left = {key: value for key, value in left.items() if key not in moved}
        return {} if left else values

    def _by_tags(self, wanted: Tags) -> Values:
        values = {_setting(key): _typed(value) for key, value in wanted.items()}
        made = _tags(self._subject.job_with(values))
        for key in (key for key in wanted if key[1] == _TIME):  # a speedFactor divides it
            values[_setting(key)] = _typed(values[_setting(key)] * wanted[key] / made[key])
        return values

    def _gives(self, values: Values, goal: Job) -> bool:
        """The model may give a task a fixed cost, and then it knows a task's time better."""
        job = self._subject.job_with(values)
        made, wanted = _tags(job), _tags(goal)
        if any(_moves_only_the_mean(v.time, goal.vertex[v.name].time) for v in job.vertices):
            return False
        return all(made[key] == wanted[key] for key in wanted if key[1] != _TIME)

    def _changes(self, job: Job) -> Tags:
        return {key: value for key, value in _tags(job).items() if value != self._now[key]}
