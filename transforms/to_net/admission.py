"""How the jobs of a mix get from their submission to a copy of their class's subnet."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tez2gspn.metamodels.cluster import Queue
from tez2gspn.metamodels.distributions import INSTANT
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, one, total
from tez2gspn.transforms.to_net.patterns import p16_admission as p16
from tez2gspn.transforms.to_net.patterns.p1_scenario import Submission
from tez2gspn.transforms.to_net.patterns.p21_master_limits import MasterLimit
from tez2gspn.transforms.to_net.patterns.ports import Condition
from tez2gspn.transforms.to_net.priorities import Priority
from tez2gspn.transforms.to_net.shared_host import SharedHost


@dataclass(frozen=True)
class Gate:
    """A class's admitted jobs are in `admitted`. One that leaves `takes` and `puts`."""

    admitted: str
    takes: Arcs
    puts: Arcs


class Admission:
    """`ranks` has the order of submission of classes that run once."""

    def __init__(
        self,
        mix: Mix,
        hosts: Mapping[str, SharedHost],
        submissions: Mapping[str, Submission],
        ranks: Mapping[str, int],
    ) -> None:
        self._mix, self._hosts, self._submissions, self._ranks = mix, hosts, submissions, ranks
        self._running: dict[str, str] = {}  # by queue, since leaves share those of their parents

    def gates(self, box: Box, queue: Queue) -> dict[str, Gate]:
        """A job at the head of the line is admitted while every limit has room for it.

        (line.1) --> |admit| --> (admitted.CLASS) --> |t_ini|
                        o- (running), (masters), (masters_of.USER), each at its limit
        """
        mix, classes = self._mix, [n for n in self._mix.classes_in(queue) if n in self._submissions]
        homes = dict.fromkeys(mix.master(name)[0] for name in classes)
        sub, full = box.subnet("P21", queue.source), self._seats(box, queue)
        limits = {
            h.name: MasterLimit(sub, mix.limits(queue, h), self._hosts[h.name].shares)
            for h in ([] if mix.states_jobs(queue) else homes)
        }
        review = total(*(limit.review for limit in limits.values()))
        applicants = {
            n: p16.Applicant(self._submissions[n].queue, mix.population(n)) for n in classes
        }
        of_users = self._of_users(box, queue) if limits else {}
        if mix.runs_once:  # their order is known, and one that cannot start is passed over
            heads = {name: p16.Head(one(each.queue)) for name, each in applicants.items()}
        else:
            applicants |= self._cleared(box, queue, applicants, of_users, review)
            heads = p16.line(box, queue.source, self._certain(queue, limits), applicants)

        gates, sub = {}, box.subnet("P16", queue.source)
        for name in classes:
            home, master = mix.master(name)
            use, limit = home.use(master), limits.get(home.name)
            of_user = of_users.get(name, {})
            own = dict.fromkeys(of_user, use)
            counted = total(dict.fromkeys(full, 1), limit.held_by(use) if limit else {})
            admitted = sub.place("admitted", of=name)
            for way, condition in (limit.conditions(use) if limit else _ALWAYS).items():
                admit = sub.immediate(way, Priority.ADMIT, 1, self._ranks.get(name, 0), of=name)
                heads[name].leave_by(condition.guard(admit)).unless(full).put(
                    one(admitted), counted
                )
                if mix.runs_once:
                    admit.unless(of_user).put(own)
            self._submissions[name].submit.put(review)
            gates[name] = Gate(admitted, total(counted, own), review)
        return gates

    def _seats(self, box: Box, queue: Queue) -> Arcs:
        """The counts of running jobs at which the queue, or a parent, admits no more."""
        full = {}
        for q in self._mix.lineages[queue.name]:
            if most := min(filter(None, (q.jobs, q.parallel_apps)), default=0):
                if q.name not in self._running:
                    self._running[q.name] = box.subnet("P16", q.source).place("running", of=q.name)
                full[self._running[q.name]] = most
        return full

    def _certain(self, queue: Queue, limits: Mapping[str, MasterLimit]) -> float:
        """How many submitted jobs the queue can always take."""
        mix, classes = self._mix, self._mix.classes_in(queue)
        parents = mix.lineages[queue.name][:-1]
        if any(q.parallel_apps for q in parents) or self._lingers(classes):
            return 0
        certain = mix.admitted(queue)
        for home, master in dict.fromkeys(map(mix.master, classes)):
            if limit := limits.get(home.name):
                certain = min(certain, limit.certain(home.use(master)))
        return certain

    def _lingers(self, classes: Sequence[str]) -> bool:
        return any(self._mix.jobs[name].application.hold_time != INSTANT for name in classes)

    def _of_users(self, box: Box, queue: Queue) -> dict[str, Arcs]:
        """By class: what its named user's masters hold when there is no room for one more."""
        mix, places, full = self._mix, dict[tuple[str, str], str](), dict[str, Arcs]()
        for name in mix.classes_in(queue):
            (home, master), user = mix.master(name), mix.jobs[name].user
            limits = mix.limits(queue, home)
            most = limits.masters_of_user
            if user and most is not None and most < limits.masters_when_idle:
                if (key := (user, home.name)) not in places:
                    places[key] = box.subnet("P21", queue.source).place("masters_of", of=user)
                full[name] = {places[key]: max(most - home.use(master), 0) + 1}
        return full

    def _cleared(
        self,
        box: Box,
        queue: Queue,
        applicants: Mapping[str, p16.Applicant],
        of_users: Mapping[str, Arcs],
        review: Arcs,
    ) -> dict[str, p16.Applicant]:
        """A user's jobs first wait in a line of their own, so that they hold up no one else's.

        (line.1) --> |clear| --> (cleared.CLASS) --> the queue's line
        """
        mix, by_user, cleared = self._mix, defaultdict[str, dict[str, p16.Applicant]](dict), {}
        for name in of_users:
            by_user[mix.jobs[name].user or ""][name] = applicants[name]
        for user, own in by_user.items():
            own_box = box.net.box(f"user {user} in {queue.name}", box.column)
            sub = own_box.subnet("P21", queue.source)
            for name, head in p16.line(own_box, queue.source, 0, own).items():
                home, master = mix.master(name)
                place = sub.place("cleared", of=name)
                clear = head.leave_by(sub.immediate("clear", Priority.ADMIT, 2, of=name))
                clear.unless(of_users[name]).put(dict.fromkeys(of_users[name], home.use(master)))
                clear.put(one(place), review)
                most = math.ceil(max(of_users[name].values()) / home.use(master))
                cleared[name] = p16.Applicant(place, min(own[name].population, most))
        return cleared


_ALWAYS = {"admit": Condition({})}
