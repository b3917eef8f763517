"""A task-by-task simulation of docs/semantics.md: no net, exact fractions, none of our code."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

from drawing import draw, fixed
from hypothesis import strategies as st


@dataclass(eq=False)
class Host:
    name: str
    cores: int
    memory: int | None
    launch: Fraction


@dataclass(eq=False)
class Vertex:
    name: str
    tasks: int
    time: Fraction
    host: Host
    cores: int
    memory: int
    priority: int
    fractions: tuple[Fraction, Fraction] | None
    inputs: list = field(default_factory=list)  # of (vertex, kind, fetch time)

    def sources(self, *kinds):
        return [source for source, kind, _ in self.inputs if kind in kinds]

    def depth(self):
        return max((source.depth() + 1 for source, _, _ in self.inputs), default=0)


@dataclass
class Dag:
    hosts: list
    vertices: list  # in file order
    cap: int | None
    startup: Fraction

    def xml(self):
        hosts = {
            h.name: {"resMult": h.cores, "cntxtSwT": fixed(h.launch), "memSize": h.memory or ""}
            for h in self.hosts
        }
        vertices, edges = {}, {}
        for v in self.vertices:
            low, high = v.fractions or ("", "")
            vertices[v.name] = {
                "parallelism": v.tasks,
                "hostDemand": fixed(v.time),
                "virtualCores": v.cores,
                "memory": v.memory,
                "priority": v.priority,
                "minSrcFraction": low,
                "maxScrFraction": high,
                "on": v.host.name,
            }
            for source, kind, fetch in v.inputs:
                edges[source.name, v.name] = {"dataMovementType": kind, "hostDemand": fixed(fetch)}
        return draw(
            vertices,
            edges,
            hosts,
            {"maxTaskParalellism": self.cap or 0, "hostDemand": fixed(self.startup)},
        )


def random_dag(rng, most_vertices=6, most_tasks=9):
    def time(zero):
        return (
            Fraction(0)
            if rng.random() < zero
            else Fraction(rng.choice([1, 2, 3, 5, 10, 20, 30, 70]), 10)
        )

    hosts = [
        Host(f"h{n}", rng.randint(2, 7), rng.choice([None, 4, 5, 9]), time(0.5))
        for n in range(rng.choice([1, 1, 2, 3]))
    ]
    eager = rng.random() < 0.4  # deep vertices that launch at once are what gets evicted
    usual, vertices = rng.randint(1, most_tasks), []
    for n in range(rng.randint(1, most_vertices)):
        shares = sorted(Fraction(rng.choice([0, 0, 1, 2, 3, 4, 6, 9, 12]), 12) for _ in range(2))
        v = Vertex(
            f"v{n}",
            tasks=usual if rng.random() < 0.6 else rng.randint(1, most_tasks),
            time=time(0.07 if n else 0),
            host=rng.choice(hosts),
            cores=rng.choice([1, 1, 2]),
            memory=rng.choice([1, 1, 2, 3]),
            priority=rng.choice([0, 0, 1]),
            fractions=rng.choice([None, tuple(shares), tuple(shares), (Fraction(0), Fraction(0))]),
        )
        if eager and n:
            v.fractions = (Fraction(rng.random() < 0.4),) * 2
            v.inputs.append((vertices[-1], "ScatterGather", time(0.7)))
        for source in [] if eager else rng.sample(vertices, min(n, rng.choice([0, 1, 1, 2, 2, 3]))):
            kinds = ["ScatterGather", "Broadcast"] + ["OneToOne"] * 2 * (source.tasks == v.tasks)
            v.inputs.append((source, rng.choice(kinds), time(0.7)))
        vertices.append(v)
    rng.shuffle(vertices)
    return Dag(hosts, vertices, rng.choice([None, None, 1, 2, 3, 5, 8]), time(0.6))


def dags(**sizes):
    return st.randoms(use_true_random=True).map(lambda rng: random_dag(rng, **sizes))


@dataclass(eq=False)
class Task:
    vertex: Vertex
    number: int
    state: str = "pending"
    due: Fraction | None = None


HOLDING = ("preparing", "idle", "working")


class Simulation:
    """`sample` turns a mean into a duration."""

    def __init__(self, dag, sample=lambda mean: mean):
        self.dag, self.sample = dag, sample
        self.ranked = sorted(dag.vertices, key=lambda v: (v.depth(), -v.priority))
        self.of = {v: [Task(v, n) for n in range(v.tasks)] for v in self.ranked}
        self.tasks = [task for v in self.ranked for task in self.of[v]]
        self.start, self.end, self.evictions = {}, {}, 0
        self.seconds = {(v.name, s): 0 for v in self.ranked for s in ("released", *HOLDING)}
        self.now = sample(dag.startup)
        while True:
            self.instant()
            dues = [task.due for task in self.tasks if task.due is not None]
            if not dues:
                break
            for task in self.tasks:
                if task.state not in ("pending", "done"):
                    self.seconds[task.vertex.name, task.state] += min(dues) - self.now
            self.now = min(dues)
        assert all(task.state == "done" for task in self.tasks), "deadlock"

    def share(self, host, states, resource="cores"):
        mine = [v for v in self.ranked if v.host is host]
        held = sum(self.seconds[v.name, s] * getattr(v, resource) for v in mine for s in states)
        return held / self.now / getattr(host, resource)

    def ended(self, v):
        return Fraction(sum(task.state == "done" for task in self.of[v]), v.tasks)

    def ready(self, task):
        v = task.vertex
        return all(self.ended(s) == 1 for s in v.sources("ScatterGather", "Broadcast")) and all(
            self.of[s][task.number].state == "done" for s in v.sources("OneToOne")
        )

    def released(self, task):
        v = task.vertex
        if not v.inputs or v.sources("OneToOne"):
            return self.ready(task)
        gathers = v.sources("ScatterGather")
        f = min(self.ended(source) for source in gathers or v.sources("Broadcast"))
        low, high = v.fractions or ((Fraction(1, 4), Fraction(3, 4)) if gathers else (1, 1))
        if f >= high:
            return True
        return f > low and task.number < math.ceil(v.tasks * (f - low) / (high - low))

    def free_cap(self):
        return (self.dag.cap or math.inf) - sum(task.state in HOLDING for task in self.tasks)

    def fits(self, task):
        host = task.vertex.host
        others = [t.vertex for t in self.tasks if t.state in HOLDING and t.vertex.host is host]
        wanted = [*others, task.vertex]
        return (
            self.free_cap() > 0
            and sum(v.cores for v in wanted) <= host.cores
            and sum(v.memory for v in wanted) <= (host.memory or math.inf)
        )

    def launch(self, task):
        v = task.vertex
        self.start.setdefault(v.name, self.now)
        times = [v.host.launch, *(fetch for _, _, fetch in v.inputs)]
        task.state, task.due = "preparing", self.now + sum(map(self.sample, times))

    def move_on(self):
        for task in self.tasks:  # producers come first, so one pass does it
            if task.state == "pending" and self.released(task):
                task.state = "released"
            if task.state == "preparing" and task.due == self.now:
                task.state, task.due = "idle", None
            if task.state == "idle" and self.ready(task):
                task.state, task.due = "working", self.now + self.sample(task.vertex.time)
            if task.state == "working" and task.due == self.now:
                task.state, task.due = "done", None
                self.end[task.vertex.name] = self.now

    def instant(self):
        while True:
            self.move_on()
            asking = [task for task in self.tasks if task.state == "released"]
            waiting = [task for task in asking if self.ready(task)]
            hosts = {task.vertex.host for task in waiting}
            in_the_way = [
                task
                for task in self.tasks
                if task.state == "idle"
                and waiting
                and (task.vertex.host in hosts or self.free_cap() == 0)
            ]
            early = [
                task
                for task in asking
                if task.vertex.host not in hosts and not (waiting and self.free_cap() == 1)
            ]
            if first := next(filter(self.fits, waiting), None):
                self.launch(first)
            elif in_the_way:
                in_the_way[-1].state = "released"
                self.evictions += 1
            elif first := next(filter(self.fits, early), None):
                self.launch(first)
            else:
                return
