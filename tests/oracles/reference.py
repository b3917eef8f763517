"""A task-by-task simulation of docs/semantics.md: no net, exact fractions, none of our code."""

import math
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache

from drawing import apply, draw, fixed
from hypothesis import strategies as st


@dataclass(eq=False)
class Host:
    name: str
    cores: int
    memory: int | None
    launch: Fraction
    nodes: int | None = None
    heartbeat: Fraction = 0
    physical_cores: Fraction | None = None

    def size(self, cores, memory):
        return cores, memory if self.memory else 0

    def holds(self, sizes):
        """Whether these containers fit at once."""
        nodes = self.nodes or 1
        for size in set(sizes) if self.nodes else ():
            for part, there in enumerate((self.cores, self.memory)[: 1 + bool(self.memory)]):
                on_a_node = there // size[part]
                if sum(there // other[part] == on_a_node for other in sizes) > nodes * on_a_node:
                    return False
        cores, memory = (sum(size[part] for size in sizes) for part in (0, 1))
        return cores <= nodes * self.cores and memory <= nodes * (self.memory or 0)


@cache
def stretch(tasks, cores, share):
    """The time of a round of computing and waiting, by the product form of a closed network."""

    def constant(n):
        return sum(
            Fraction(share) ** k
            / math.prod(min(j, cores) for j in range(1, k + 1))
            * (1 - share) ** (n - k)
            / math.factorial(n - k)
            for k in range(n + 1)
        )

    return tasks * constant(tasks) / constant(tasks - 1) if cores else 1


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
    weights: tuple = (1,)
    concurrency: int | None = None
    delay: Fraction = 0
    failure: Fraction = 0
    failure_time: Fraction | None = None
    cpu_share: Fraction = 1
    crowding: tuple = ()

    @property
    def size(self):
        return self.host.size(self.cores, self.memory)

    def weight(self, k):
        fine = [weight for weight in self.weights for _ in range(self.tasks)]
        own = fine[k * len(self.weights) : (k + 1) * len(self.weights)]
        return Fraction(sum(own)) / sum(self.weights)

    def slowdown(self, working):
        """The factor on its time while so many tasks work on its host."""

        def among(n):
            crowded = self.crowding[min(n, len(self.crowding)) - 1] if self.crowding else 1
            return crowded * stretch(n, self.host.physical_cores, self.cpu_share)

        whole, part = divmod(max(Fraction(working, self.host.nodes or 1), 1), 1)
        return (1 - part) * among(whole) + part * among(whole + 1)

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
    reuse: bool = False
    reuse_time: Fraction = 0
    idle_timeout: Fraction = 0
    close: Fraction = 0
    variation: Fraction = 0
    master: tuple = (1, 1)
    master_start: Fraction = 0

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
                "taskWeights": "{" + ", ".join(map(str, v.weights)) + "}" if v.weights[1:] else "",
                "maxConcurrency": v.concurrency or "",
                "releaseDelay": fixed(v.delay),
                "failureProbability": v.failure,
                "failureTime": "" if v.failure_time is None else fixed(v.failure_time),
                "cpuShare": "" if v.cpu_share == 1 else v.cpu_share,
                "crowding": "{" + ", ".join(map(str, v.crowding)) + "}" if v.crowding else "",
            }
            for source, kind, fetch in v.inputs:
                edges[source.name, v.name] = {"dataMovementType": kind, "hostDemand": fixed(fetch)}
        scenario = {
            "maxTaskParalellism": self.cap or 0,
            "hostDemand": fixed(self.startup),
            "containerReuse": str(self.reuse).lower(),
            "reuseTime": fixed(self.reuse_time),
            "idleTimeout": self.idle_timeout,
            "closeTime": fixed(self.close),
            "runVariation": self.variation,
            "amVirtualCores": self.master[0],
            "amMemory": self.master[1],
            "amStartTime": fixed(self.master_start),
        }
        clusters = (
            apply(
                "Tez:YarnCluster",
                f"h{n}",
                {
                    "nodes": h.nodes or "",
                    "heartbeat": fixed(h.heartbeat),
                    "physicalCores": h.physical_cores or "",
                },
            )
            for n, h in enumerate(self.hosts)
        )
        return draw(vertices, edges, hosts, scenario, applied="".join(clusters))


def random_time(rng, zero):
    return Fraction(0 if rng.random() < zero else rng.choice([1, 2, 3, 5, 10, 20, 30, 70]), 10)


def random_dag(rng, most_vertices=6, most_tasks=9, hosts=None):
    def time(zero):
        return random_time(rng, zero)

    hosts = hosts or [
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


def on_real_cluster(dag, rng, weights=True, new_hosts=True):
    """The same DAG with the tags of a real cluster, as far as they keep its times fixed."""
    for host in dag.hosts if new_hosts else ():
        host.nodes, host.heartbeat = rng.choice([None, 1, 2, 3]), random_time(rng, 0.5)
    for v in dag.vertices:
        v.concurrency, v.delay = rng.choice([None, None, 1, 2, 4]), random_time(rng, 0.7)
        if weights and rng.random() < 0.5:
            v.weights = tuple(rng.choice([1, 2, 3, 8]) for _ in range(rng.randint(2, 5)))
    dag.reuse, dag.reuse_time = rng.random() < 0.6, random_time(rng, 0.4)
    dag.close, dag.master_start = random_time(rng, 0.6), random_time(rng, 0.5)
    return dag


def with_contention(dag, rng, new_hosts=True):
    """The same DAG with tasks that slow one another."""
    for host in dag.hosts if new_hosts else ():
        host.physical_cores = rng.choice([None, 1, 1, 2, Fraction(3, 2), Fraction(1, 2)])
    for v in dag.vertices:
        v.cpu_share = Fraction(rng.choice([0, 1, 2, 3, 4, 4, 4]), 4)
        v.crowding = tuple(Fraction(rng.randint(4, 8), 4) for _ in range(rng.choice([0, 0, 1, 3])))
    return dag


def dags(**sizes):
    return st.randoms(use_true_random=True).map(lambda rng: random_dag(rng, **sizes))


@dataclass(eq=False)
class Task:
    vertex: Vertex
    number: int
    state: str = "pending"
    due: Fraction | None = None
    slowed: Fraction = 1  # the factor that `due` allows for


@dataclass(eq=False)
class Spare:
    host: Host
    size: tuple
    due: Fraction


HOLDING = ("preparing", "idle", "working")
_HOLDING = (*HOLDING, "failing")


def exact(drawn):
    """A float would not compare equal to the fractions that it meets."""
    return Fraction(math.ceil(drawn * 2**20), 2**20)


class Application:
    """One run of a DAG. Its `world` has the clock, the random numbers and the hosts' room."""

    def __init__(self, dag, world):
        self.dag, self.world = dag, world
        self.ranked = sorted(dag.vertices, key=lambda v: (v.depth(), -v.priority))
        self.of = {v: [Task(v, n) for n in range(v.tasks)] for v in self.ranked}
        self.tasks = [task for v in self.ranked for task in self.of[v]]
        self.start, self.end, self.evictions, self.spares = {}, {}, 0, []
        self.worked = dict.fromkeys(self.ranked, 0)
        self.state, self.due, self.has_master, self.factor = "submitted", None, False, 1
        if dag.variation:
            self.factor = exact(world.rng.gammavariate(dag.variation**-2, dag.variation**2))

    def after(self, *means):
        return self.world.now + self.factor * sum(map(self.world.sample, means))

    def begin(self, with_master):
        self.state, self.has_master, self.began = "starting", with_master, self.world.now
        self.due = self.after(self.dag.startup, *[self.dag.master_start] * with_master)

    def containers(self, host):
        held = [t.vertex.size for t in self.tasks if t.state in _HOLDING and t.vertex.host is host]
        held += [spare.size for spare in self.spares if spare.host is host]
        has_master = self.has_master and host is self.dag.hosts[0]
        return held + [host.size(*self.dag.master)] * has_master

    def dues(self):
        return [one.due for one in (self, *self.tasks, *self.spares) if one.due is not None]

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

    def move_on(self):
        now = self.world.now
        if self.state == "starting" and self.due == now:
            self.state, self.due = "running", None
        while self.state == "running" and any(map(self.move, self.tasks)):
            pass
        if self.state == "running" and all(task.state == "done" for task in self.tasks):
            self.state, self.due = "closing", self.after(self.dag.close)
        if self.state == "closing" and self.due == now:
            self.state, self.due = "done", None

    def move(self, task):
        """Take the task's next step if it needs no container, and say whether there was one."""
        v, now, rng = task.vertex, self.world.now, self.world.rng
        if task.state == "pending" and self.released(task):
            task.state, task.due = "delayed", self.after(v.delay)
        elif task.state in ("delayed", "preparing", "failing") and task.due == now:
            onward = {"delayed": "held back", "preparing": "idle", "failing": "released"}
            task.state, task.due = onward[task.state], None
        elif task.state == "idle" and self.ready(task):
            task.slowed = 1
            if v.failure and rng.random() < v.failure:
                time = v.time if v.failure_time is None else v.failure_time
                task.state, task.due = "failing", self.after(time)
            else:
                time = (self.after(v.time) - now) * v.weight(self.worked[v])
                task.state, task.due = "working", now + time
                self.worked[v] += 1
        elif task.state == "working" and task.due == now:
            task.state, task.due, self.end[v.name] = "done", None, now - self.began
            if self.dag.reuse:
                timeout = self.dag.idle_timeout and rng.expovariate(1 / self.dag.idle_timeout)
                self.spares.append(Spare(v.host, v.size, now + exact(timeout)))
        else:
            return False
        return True

    def let_through(self):
        for v, tasks in self.of.items():
            for task in (task for task in tasks if task.state == "held back"):
                if sum(t.state in ("released", *_HOLDING) for t in tasks) < (v.concurrency or 999):
                    task.state = "released"

    def free_cap(self):
        return (self.dag.cap or math.inf) - sum(task.state in _HOLDING for task in self.tasks)

    def waiting(self):
        return [task for task in self.tasks if task.state == "released" and self.ready(task)]

    def early(self):
        waiting = self.waiting()
        hosts = self.world.in_the_way_on(self, {task.vertex.host for task in waiting})
        is_kept = waiting and self.free_cap() == 1
        asking = (task for task in self.tasks if task.state == "released")
        return [task for task in asking if task.vertex.host not in hosts and not is_kept]

    def can_start(self, task):
        v = task.vertex
        return self.free_cap() > 0 and self.world.can_grant(self, v.host, v.size)

    def launch(self, task, spare=None):
        v = task.vertex
        self.start.setdefault(v.name, self.world.now - self.began)
        if spare:
            self.spares.remove(spare)
        else:
            self.world.pause(v.host)
        times = [self.dag.reuse_time if spare else v.host.launch, *(f for _, _, f in v.inputs)]
        task.state, task.due = "preparing", self.after(*times)
        return True

    def use_spare(self):
        for task in self.waiting() + self.early() if self.spares and self.free_cap() else ():
            for spare in self.spares:
                if (spare.host, spare.size) == (task.vertex.host, task.vertex.size):
                    return self.launch(task, spare)
        return False

    def expire(self):
        before, self.spares = self.spares, [s for s in self.spares if s.due > self.world.now]
        return len(self.spares) < len(before)

    def start_first(self, tasks):
        return any(self.launch(task) for task in tasks if self.can_start(task))

    def give_up_spare(self):
        sizes = [(v.host, v.size) for v in self.ranked]
        for v in (task.vertex for task in self.waiting() if self.free_cap()):
            spares = [spare for spare in self.spares if spare.host is v.host]
            if spares and not self.world.fits(self, v.host, v.size):
                self.spares.remove(min(spares, key=lambda s: sizes.index((s.host, s.size))))
                return True
        return False

    def evict(self):
        hosts = self.world.in_the_way_on(self, {task.vertex.host for task in self.waiting()})
        for task in reversed(self.tasks if hosts else []):
            host = task.vertex.host
            in_the_way = task.state == "idle" and (host in hosts or self.free_cap() == 0)
            if in_the_way and not any(map(self.world.is_paused, hosts.get(host, [host]))):
                task.state, self.evictions = "released", self.evictions + 1
                return host
        return None


class World:
    """The clock and the hosts. `sample` turns a mean into a duration."""

    def __init__(self, sample, rng):
        self.sample, self.rng, self.now = sample, rng, Fraction(0)
        self.applications, self.resumes = [], {}

    def fits(self, application, host, size):
        return host.holds([size, *(c for a in self.applications for c in a.containers(host))])

    def in_the_way_on(self, application, hosts):
        """Where early tasks yield to ready ones on these hosts, and whose pauses they wait out."""
        return {host: {host} for host in hosts}

    def can_grant(self, application, host, size):
        return not self.is_paused(host) and self.fits(application, host, size)

    def is_paused(self, host):
        return self.resumes.get(host, 0) > self.now

    def pause(self, host):
        self.resumes[host] = self.now + self.sample(Fraction(host.heartbeat) / (host.nodes or 1))

    def slow_down(self):
        """Stretch what is left of each working task, by how many work on its host now."""
        tasks = [t for a in self.applications for t in a.tasks if t.state in ("working", "failing")]
        working = Counter(task.vertex.host.name for task in tasks)
        for task in tasks:
            factor = task.vertex.slowdown(working[task.vertex.host.name])
            if factor != task.slowed:
                task.due = self.now + (task.due - self.now) * factor / task.slowed
                task.slowed = factor

    def dues(self):
        self.slow_down()
        dues = [due for application in self.applications for due in application.dues()]
        return dues + [due for due in self.resumes.values() if due > self.now]


class Simulation(World):
    """One job, with the cluster to itself."""

    def __init__(self, dag, sample=lambda mean: mean, rng=None, with_am=False):
        super().__init__(sample, rng)
        self.applications.append(job := Application(dag, self))
        self.ranked, self.start, self.end = job.ranked, job.start, job.end
        self.seconds = Counter()
        job.begin(with_am)
        if with_am:
            self.pause(dag.hosts[0])
        while self.instant(job):
            assert self.dues(), "deadlock"
            step = min(self.dues()) - self.now
            for task in job.tasks:
                state = "working" if task.state == "failing" else task.state
                self.seconds[task.vertex.name, state] += step
            for host in dag.hosts:
                self.seconds[host] += step * sum(cores for cores, _ in job.containers(host))
            self.now = min(self.dues())
        self.evictions = job.evictions

    def share(self, host, states, resource="cores"):
        mine = [v for v in self.ranked if v.host is host]
        held = sum(self.seconds[v.name, s] * getattr(v, resource) for v in mine for s in states)
        return held / self.now / getattr(host, resource) / (host.nodes or 1)

    def utilization(self, host):
        return self.seconds[host] / self.now / host.cores / (host.nodes or 1)

    def instant(self, job):
        """Do all that is due now, and say whether the job goes on."""
        while True:
            job.move_on()
            job.let_through()
            if not (
                job.use_spare()
                or job.expire()
                or job.start_first(job.waiting())
                or job.give_up_spare()
                or job.evict()
                or job.start_first(job.early())
            ):
                return job.state != "done"
