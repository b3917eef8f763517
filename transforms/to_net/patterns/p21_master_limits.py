"""P21: YARN admits a job only while masters hold no more than their share."""

import math
from collections.abc import Mapping
from fractions import Fraction

from tez2gspn.metamodels.net import Arcs
from tez2gspn.metamodels.queue_limits import QueueLimits
from tez2gspn.transforms.to_net.builder import Subnet, one, total
from tez2gspn.transforms.to_net.patterns.p17_shares import Share
from tez2gspn.transforms.to_net.patterns.ports import Condition
from tez2gspn.transforms.to_net.priorities import Priority


class MasterLimit:
    """A queue's masters may take a share s of its capacity, or of the room that others leave it.

    (masters)   (pressure.PARENT) <-- |charge| of the other queues   (review) --> |end_review|

    That room is a parent's maximum less what the others below it hold. So the limit is linear:
    masters + s * others <= s * maximum, and `pressure` holds the left side. YARN tests it only
    when one of the queue's jobs comes or goes, which puts `review`.
    """

    def __init__(self, sub: Subnet, limits: QueueLimits, shares: Mapping[str, Share]) -> None:
        self._limits, queue = limits, limits.queue
        self._share = queue.master_share.limit_denominator(10_000)
        self._masters = sub.place("masters")
        self._pressures: dict[str, Fraction] = {}  # each with the maximum that it is held to
        self.review: Arcs = {}
        others = [share for name, share in shares.items() if name != queue.name]
        self._fixed = limits.masters_when_busy if others else limits.masters_when_idle
        if not others or limits.masters_when_busy == limits.masters_when_idle:
            return
        self.review = one(sub.place("review"))
        sub.immediate("end_review", Priority.END_OF_REVIEW).take(self.review)
        parents = [("root", Fraction(100), others)]
        for q in shares[queue.name].lineage[:-1]:
            if q.maximum < parents[-1][1]:
                parents.append((q.name, q.maximum, [o for o in others if o.is_under(q.name)]))
        for name, percent, below in parents:
            pressure = sub.place("pressure", of=name)
            self._pressures[pressure] = percent * limits.host.capacity / 100
            for share in below:
                share.count(pressure, self._share.numerator)

    def certain(self, use: int) -> int:
        """How many masters of this size the queue admits at any time."""
        of_user = self._limits.masters_of_user
        return 1 if of_user is not None and use > of_user else max(self._fixed // use, 1)

    def held_by(self, use: int) -> Arcs:
        """What an admitted job adds, whose master has this size."""
        pressures = dict.fromkeys(self._pressures, use * self._share.denominator)
        return total({self._masters: use}, pressures)

    def conditions(self, use: int) -> dict[str, Condition]:
        """Each way in which such a job is admitted. An empty queue admits any."""
        limits, of_user = self._limits, self._limits.masters_of_user
        if of_user is not None and use > of_user:
            return {"admit": Condition({}, {self._masters: 1})}
        found = {"admit": Condition({}, {self._masters: max(self._fixed - use, 0) + 1})}
        # A limit is rounded up, so the last unit of the master need not be within it.
        below = {
            place: math.ceil((self._share * most - use + limits.unit) * self._share.denominator)
            for place, most in self._pressures.items()
        }
        below[self._masters] = limits.masters_when_idle - use + 1
        if self.review and min(below.values()) > 0:
            found["admit_into_room"] = Condition(self.review, below)
        return found
