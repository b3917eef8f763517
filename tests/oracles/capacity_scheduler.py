"""A task-by-task simulation of jobs under YARN's queues: no net, and none of our code."""

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction

from reference import Application, Dag, Host, World, exact, on_real_cluster, random_dag, random_time


@dataclass(eq=False)
class Queue:
    name: str
    capacity: int
    maximum: int = 100
    ordering: str = "fifo"
    jobs: int | None = 1  # None leaves it to YARN's limits on masters
    job_maximum: int = 100
    parent: "Queue | None" = None
    master_share: Fraction = Fraction(1, 10)
    user_limit_factor: Fraction | None = None
    minimum_user_limit: int = 100

    @property
    def lineage(self):
        return [*(self.parent.lineage if self.parent else ()), self]


@dataclass(eq=False)
class Class:
    """Submitted once at `start`, or else by `users` who think for an exponential time."""

    name: str
    dag: Dag
    queue: Queue
    start: Fraction = 0
    users: int = 0
    think: float = 0
    user: str | None = None
    hold: Fraction = 0


def random_mix(rng, hosts=1, real=True, most=4):
    """Classes that are each submitted once, on hosts with room for all their masters."""
    pool = [
        Host(f"h{n}", rng.randint(12, 16), rng.choice([None, 16, 21]), 0, rng.choice([None, 1, 2]))
        for n in range(hosts)
    ]
    for host in pool:
        host.launch, host.heartbeat = random_time(rng, 0.5), random_time(rng, 0.5)
    shares = rng.choice([(100,), (100,), (50, 50), (30, 70), (100, 0), (20, 45, 35)])
    queues = [
        Queue(
            f"q{n}",
            share,
            maximum=rng.choice([100, 100, 75, 60]),
            ordering=rng.choice(["fifo", "fair"]),
            jobs=rng.choice([1, 2, 4, 4]),
            job_maximum=rng.choice([100, 100, 40]),
        )
        for n, share in enumerate(shares)
    ]
    classes = []
    for n in range(rng.randint(2, most)):
        dag = random_dag(rng, most_vertices=4, most_tasks=16, hosts=pool)
        dag = on_real_cluster(dag, rng, new_hosts=False) if real else dag
        dag.cap = rng.choice([None, None, 5]) if hosts == 1 else None
        classes.append(Class(f"c{n}", dag, rng.choice(queues), random_time(rng, 0.3)))
    return classes


def with_users(classes, rng):
    """The same classes with named users, hold times, a parent queue and limits on masters."""
    queues = list(dict.fromkeys(c.queue for c in classes))
    if len(queues) > 1 and rng.random() < 0.7:
        share = sum(queue.capacity for queue in queues[-2:])
        queues[-1].parent = queues[-2].parent = Queue("p", share, rng.choice([100, 80]), jobs=None)
    for queue in queues:
        queue.jobs, queue.master_share = None, Fraction(rng.choice([1, 2, 3]), 10)
        queue.user_limit_factor = rng.choice([None, -1, Fraction(1, 2), 1, 2])
        queue.minimum_user_limit = rng.choice([100, 100, 10, 40])
    for c in classes:
        c.user, c.hold = rng.choice([None, "ann", "bob"]), random_time(rng, 0.6)
    return classes


class Scheduler(World):
    """`times` and `waits` have each class's response and queueing times."""

    def __init__(self, classes, jobs=None, rng=None, sample=lambda mean: mean):
        super().__init__(sample, rng)
        self.classes, self.hosts = classes, classes[0].dag.hosts
        self.queues = list(dict.fromkeys(c.queue for c in classes))
        self.times, self.waits, self.line = defaultdict(list), defaultdict(list), []
        self.held, self.reviewed = defaultdict(int), set()
        self.coming = [(c.start, c) for c in classes if not c.users]
        self.coming += [(self.thought(c), c) for c in classes for _ in range(c.users)]
        while self.instant() < (jobs or len(classes)):
            dues = self.dues() + [due for due, _ in self.coming]
            assert dues, "deadlock"
            for application in self.applications:
                shares = (self.use(h, [application]) / capacity(h) * cores(h) for h in self.hosts)
                self.held[application.kind.queue.name] += (min(dues) - self.now) * sum(shares)
            self.now = min(dues)

    def thought(self, kind):
        return self.now + exact(self.rng.expovariate(1 / kind.think))

    def use(self, host, applications, *more):
        sizes = [*more, *(size for a in applications for size in a.containers(host))]
        return Fraction(sum(memory if host.memory else cores for cores, memory in sizes))

    def admitted(self, queue):
        return [a for a in self.applications if queue in a.kind.queue.lineage]

    def of_user(self, application):
        user, others = application.kind.user, self.admitted(application.kind.queue)
        return [a for a in others if a is application or (user and a.kind.user == user)]

    def fits(self, application, host, size):
        queue, whole = application.kind.queue, capacity(host)
        guarantee, factor = Fraction(queue.capacity * whole, 100), queue.user_limit_factor or -1
        limit = math.ceil(max(guarantee, 1) * factor) if guarantee and factor > 0 else math.inf
        held = (self.use(host, self.admitted(q), size) / q.maximum for q in queue.lineage)
        return (
            super().fits(application, host, size)
            and 100 * max(held) <= whole
            and 100 * self.use(host, [application], size) <= queue.job_maximum * whole
            and self.use(host, self.of_user(application)) <= limit
        )

    def in_the_way_on(self, application, hosts):
        """Where early tasks on each of two hosts can wait for the other, both must make way."""

        def upstream(v):
            return {host for s, _, _ in v.inputs for host in (s.host, *upstream(s))}

        def is_early(v):
            pacing = v.sources("ScatterGather") or v.sources("Broadcast")
            low = v.fractions[0] if v.fractions else 0 if v.sources("ScatterGather") else 1
            return pacing and not v.sources("OneToOne") and (low < 1 or len(pacing) < len(v.inputs))

        vertices = (v for kind in self.classes for v in kind.dag.vertices)
        waiting = {v.host for v in vertices if is_early(v) and upstream(v) - {v.host}}
        several = len(self.queues) > 1 or self.queues[0].jobs != 1
        used = {self.hosts[0], *(v.host for v in application.dag.vertices)}
        return (
            dict.fromkeys(used, used)
            if hosts and several and waiting.issuperset(self.hosts)
            else {host: {host} for host in hosts}
        )

    def instant(self):
        """Do all that is due now, and count the jobs that have ended."""
        while True:
            for application in list(self.applications):
                application.move_on()
                application.let_through()
                if application.state == "done":
                    self.end(application)
                if application.state == "holding" and application.due == self.now:
                    self.applications.remove(application)
                    self.reviewed.add(application.kind.queue)
            self.admit()
            by_age = sorted(self.applications, key=lambda a: a.submitted)
            if not (
                any(a.use_spare() for a in by_age)
                or any(a.expire() for a in by_age)
                or any(map(self.grant, self.hosts))
                or any(a.give_up_spare() for a in self.in_class_order())
                or any(map(self.evict, by_age))
            ):
                return sum(map(len, self.times.values()))

    def in_class_order(self):
        return sorted(self.applications, key=lambda a: self.classes.index(a.kind))

    def end(self, application):
        kind, (submitted, _) = application.kind, application.submitted
        application.state, application.due = "holding", self.now + kind.hold
        self.times[kind.name].append(self.now - submitted)
        self.waits[kind.name].append(application.began - submitted)
        if kind.users:
            self.coming.append((self.thought(kind), kind))

    def admit(self):
        for due, kind in [entry for entry in self.coming if entry[0] == self.now]:
            self.coming.remove((due, kind))
            self.line.append(application := Application(kind.dag, self))
            application.kind, application.submitted = kind, (due, self.classes.index(kind))
            self.reviewed.add(kind.queue)
        for application in list(self.line):
            if application.kind.queue in self.reviewed and self.admits(application):
                self.line.remove(application)
                self.applications.append(application)
        self.reviewed.clear()

    def admits(self, application):
        queue, host = application.kind.queue, self.hosts[0]
        running, whole = self.admitted(queue), capacity(host)
        if queue.jobs or not running:
            return len(running) < (queue.jobs or 1)

        def masters(applications):
            return self.use(host, [], *(host.size(*a.dag.master) for a in applications))

        own, guarantee = self.use(host, running), Fraction(queue.capacity * whole, 100)
        room = own + min(
            whole - self.use(host, self.applications),
            *(
                Fraction(q.maximum * whole, 100) - self.use(host, self.admitted(q))
                for q in queue.lineage
            ),
        )
        factor, share = queue.user_limit_factor, queue.master_share
        return masters([*running, application]) <= math.ceil(share * max(guarantee, room)) and (
            factor is None
            or masters([*self.of_user(application), application])
            <= math.ceil(share * guarantee * abs(factor))
        )

    def request(self, application, host):
        """What the job would do with a container of this host, if it has a use for one."""
        if application.state == "submitted":
            size = host.size(*application.dag.master)
            if host is self.hosts[0] and self.can_grant(application, host, size):
                return lambda: (application.begin(with_master=True), self.pause(host))
        for task in application.waiting() + application.early():
            if task.vertex.host is host and application.can_start(task):
                return lambda task=task: application.launch(task)
        return None

    def grant(self, host):
        def served(queue):
            use = self.use(host, self.admitted(queue))
            first = min(n for n, leaf in enumerate(self.queues) if queue in leaf.lineage)
            return use / queue.capacity if queue.capacity else math.inf, -queue.capacity, first

        def order(application):
            queue = application.kind.queue
            low = math.ceil(
                Fraction(queue.minimum_user_limit * queue.capacity * capacity(host), 10**4)
            )
            user = max(self.use(host, self.of_user(application)), low)
            held = self.use(host, [application]) if queue.ordering == "fair" else 0
            by_user = user if queue.minimum_user_limit < 100 else 0
            return [*map(served, queue.lineage)], by_user, held, application.submitted

        for application in sorted(self.applications, key=order):
            if serve := self.request(application, host):
                return serve()
        return False

    def evict(self, application):
        if host := application.evict():
            application.start_first(t for t in application.waiting() if t.vertex.host is host)
        return bool(host)


def cores(host):
    return (host.nodes or 1) * host.cores


def capacity(host):
    return (host.nodes or 1) * (host.memory or host.cores)
