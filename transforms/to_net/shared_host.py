"""A host that jobs share: its own patterns, and each job's account with it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tez2gspn.metamodels.cluster import Container, Host, Queue
from tez2gspn.metamodels.distributions import INSTANT
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, NetBuilder, one, summed, total
from tez2gspn.transforms.to_net.patterns import p7_host as p7
from tez2gspn.transforms.to_net.patterns import p17_shares as p17
from tez2gspn.transforms.to_net.patterns import p23_reservation_and_lag as p23
from tez2gspn.transforms.to_net.patterns.p11_heartbeat import heartbeat
from tez2gspn.transforms.to_net.patterns.p19_level import Level, Mark, Order
from tez2gspn.transforms.to_net.patterns.p22_users import UserLimit, user_limit
from tez2gspn.transforms.to_net.patterns.p24_preemption import Preemptor
from tez2gspn.transforms.to_net.patterns.ports import BySize


@dataclass(frozen=True)
class Account:
    """The arcs of a container of each size, for one job.

    Its limits need `allowed`. A grant `takes` and `puts`. The container's end `returns` its room at
    once, or `releases` it for the next heartbeat. `held` is the place of what the job may still
    hold, with its tokens at first, and `marks` order it among the queue's jobs.
    """

    allowed: BySize
    takes: BySize
    puts: BySize
    returns: BySize
    releases: BySize
    held: tuple[str, int]
    marks: Sequence[Mark]
    own: BySize  # the part of `takes` that counts for the job, and not for its queue


class SharedHost:
    def __init__(
        self, net: NetBuilder, mix: Mix, h: Host, order: Order, copies: Mapping[str, int]
    ) -> None:
        self.host, self.order, self._mix = h, order, mix
        self.box = box = net.box(h.name, -2)
        tasks = list(dict.fromkeys(s for job in mix.jobs.values() for s in job.sizes_on(h)))
        self.resources = p7.host(box, h, self.sizes(list(mix.jobs)))
        self.beat = heartbeat(box, h, is_shared=True)
        queues = {q: own for q in mix.in_use if (own := self.sizes(mix.classes_in(q)))}
        leaves = {mix.lineages[q.name]: own for q, own in queues.items()}
        self.shares = p17.shares(box, h, leaves, self.beat.permit, order)

        rules, sub = mix.scheduling, box.subnet("P23", h.source)
        reserves = rules.reservations and sum(map(mix.admitted, queues)) > 1
        self.reservation = p23.reservation(sub, self.resources) if reserves else p23.Reservation()
        changed = self.reservation.changed
        self._returns = {size: total(room, changed) for size, room in self.resources.room.items()}
        lags = rules.heartbeat_lag and h.heartbeat != INSTANT
        self._releases = p23.lag(sub, self.resources, changed) if lags else self._returns

        self.preemptor = None
        if rules.preemption and len(queues) > 1 and tasks:
            sub, unit = box.subnet("P24", h.source), min(map(h.use, tasks))
            self.preemptor = Preemptor(sub, h, order[1], rules.preemption, unit)
            for q in queues:
                self.preemptor.watch(mix.limits(q, h), self.shares[q.name], len(queues) > 2)

        self._units = {q.name: math.gcd(*map(h.use, own)) for q, own in queues.items()}
        self._largest = {q.name: max(map(h.use, own)) for q, own in queues.items()}
        self._users: dict[tuple[str, str], tuple[UserLimit, list[Mark]]] = {}
        self._job_levels: dict[str, Level] = {}
        self._user_levels: dict[str, Level] = {}
        for q, own in queues.items():
            if mix.admitted(q) > 1:
                self._add_levels(q, own[0], copies)

    def sizes(self, classes: Sequence[str]) -> list[Container]:
        """The sizes of the classes' containers here, with those of masters last."""
        mix = self._mix
        tasks = [size for name in classes for size in mix.jobs[name].sizes_on(self.host)]
        masters = [size for home, size in map(mix.master, classes) if home is self.host]
        return list(dict.fromkeys(tasks + masters))

    def account(self, box: Box, name: str) -> Account:
        """For one copy of the class."""
        h, job, queue = self.host, self._mix.jobs[name], self._mix.queue_of(name)
        share, sizes, room = self.shares[queue.name], self.sizes([name]), self.resources.room
        held = p17.limit(box.subnet("P17", job.source), "p_job", h, queue.job_maximum)
        user, marks = self._user(box, name)
        if level := self._job_levels.get(queue.name):
            marks = [*marks, level.mark(box.subnet("P19", job.source), "margin")]
        own, ends, allowed = {}, {}, {}
        for size in sizes:
            use = h.use(size)
            margins = summed({mark.margin: use // self._units[queue.name]} for mark in marks)
            own[size] = total({held[0]: use}, margins)
            ends[size] = total(own[size], share.returns[size], user.returns(use))
            capped = {held[0]: use} if queue.job_maximum < 100 else {}
            allowed[size] = total(share.room[size], user.room, capped)
        return Account(
            allowed,
            takes={s: total(room[s], share.room[s], user.room, own[s]) for s in sizes},
            puts={s: total(self.beat.spent, share.puts[s], user.puts(h.use(s))) for s in sizes},
            returns={s: total(self._returns[s], ends[s]) for s in sizes},
            releases={s: total(self._releases[s], ends[s]) for s in sizes},
            held=held,
            marks=marks,
            own=own,
        )

    def asking(self, queue: str, size: Container) -> Arcs:
        """What a request adds for as long as it waits."""
        return self.preemptor.asking(queue, self.host.use(size)) if self.preemptor else {}

    @property
    def empty(self) -> Arcs:
        """The tokens that show that all its room is free."""
        cores = self.resources.cores
        return dict.fromkeys(one(cores), self.host.free_cores or 0)

    def _user(self, box: Box, name: str) -> tuple[UserLimit, list[Mark]]:
        """A job with no user named has one of its own."""
        job, queue = self._mix.jobs[name], self._mix.queue_of(name)
        if job.user and (queue.name, job.user) in self._users:
            return self._users[queue.name, job.user]
        if job.user:
            box = box.net.box(f"user {job.user} in {queue.name}: {self.host.name}", -2)
        sub, level = box.subnet("P22", job.source), self._user_levels.get(queue.name)
        limit = user_limit(sub, self._mix.limits(queue, self.host).user, self._largest[queue.name])
        found = limit, [level.mark(sub, "user_margin")] if level else []
        if job.user:
            self._users[queue.name, job.user] = found
        return found

    def _add_levels(self, queue: Queue, task: Container, copies: Mapping[str, int]) -> None:
        mix, h, unit = self._mix, self.host, self._units[queue.name]
        sub, classes = self.box.subnet("P19", queue.source), mix.classes_in(queue)
        top, usual = h.capacity // unit, h.use(task) // unit
        named = [mix.jobs[name].user for name in classes]
        jobs = sum(copies[name] for name in classes)
        users = len(set(named) - {None}) + sum(copies[n] for n in classes if not mix.jobs[n].user)
        if queue.ordering == "fair":
            self._job_levels[queue.name] = Level(sub, queue.name, top, usual, sleepers=jobs)
        if users > 1 and (minimum := mix.limits(queue, h).user_minimum) is not None:
            of = f"{queue.name}.users"
            self._user_levels[queue.name] = Level(sub, of, top, usual, minimum // unit, users)
