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
    jobs: int = 1
    job_maximum: int = 100


@dataclass(eq=False)
class Class:
    """Submitted once at `start`, or else by `users` who think for an exponential time."""

    name: str
    dag: Dag
    queue: Queue
    start: Fraction = 0
    users: int = 0
    think: float = 0


def random_mix(rng, hosts=1, real=True):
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
    for n in range(rng.randint(2, 4)):
        dag = random_dag(rng, most_vertices=4, most_tasks=16, hosts=pool)
        dag = on_real_cluster(dag, rng, new_hosts=False) if real else dag
        dag.cap = rng.choice([None, None, 5]) if hosts == 1 else None
        classes.append(Class(f"c{n}", dag, rng.choice(queues), random_time(rng, 0.3)))
    return classes


class Scheduler(World):
    """`times` and `waits` have each class's response and queueing times."""

    def __init__(self, classes, jobs=None, rng=None, sample=lambda mean: mean):
        super().__init__(sample, rng)
        self.classes, self.hosts = classes, classes[0].dag.hosts
        self.queues = list(dict.fromkeys(c.queue for c in classes))
        self.times, self.waits, self.line = defaultdict(list), defaultdict(list), []
        self.held = defaultdict(int)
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
        return [a for a in self.applications if a.kind.queue is queue]

    def fits(self, application, host, size):
        queue = application.kind.queue
        return (
            super().fits(application, host, size)
            and 100 * self.use(host, self.admitted(queue), size) <= queue.maximum * capacity(host)
            and 100 * self.use(host, [application], size) <= queue.job_maximum * capacity(host)
        )

    def instant(self):
        """Do all that is due now, and count the jobs that have ended."""
        while True:
            for application in list(self.applications):
                application.move_on()
                application.let_through()
                if application.state == "done":
                    self.leave(application)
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

    def leave(self, application):
        kind, (submitted, _) = application.kind, application.submitted
        self.applications.remove(application)
        self.times[kind.name].append(self.now - submitted)
        self.waits[kind.name].append(application.began - submitted)
        if kind.users:
            self.coming.append((self.thought(kind), kind))

    def admit(self):
        for due, kind in [entry for entry in self.coming if entry[0] == self.now]:
            self.coming.remove((due, kind))
            self.line.append(application := Application(kind.dag, self))
            application.kind, application.submitted = kind, (due, self.classes.index(kind))
        for application in list(self.line):
            if len(self.admitted(application.kind.queue)) < application.kind.queue.jobs:
                self.line.remove(application)
                self.applications.append(application)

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
        def order(application):
            queue = application.kind.queue
            use = self.use(host, self.admitted(queue))
            served = use / queue.capacity if queue.capacity else math.inf
            held = self.use(host, [application]) if queue.ordering == "fair" else 0
            return served, -queue.capacity, self.queues.index(queue), held, application.submitted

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
