"""P12: container reuse. A container whose task has ended stays with its job, as a spare.

Tez's timeout is uniform. An exponential one needs no token to have an identity.
"""

from collections.abc import Mapping

from tez2gspn.metamodels.cluster import Container, Host
from tez2gspn.metamodels.distributions import Exponential
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, one, total
from tez2gspn.transforms.to_net.patterns.p7_host import label
from tez2gspn.transforms.to_net.patterns.ports import Acquisition, Cap, Demand, Supply
from tez2gspn.transforms.to_net.priorities import Priority

Spares = Mapping[Container, Arcs]
"""The tokens of one spare container, by its size."""


def spares(box: Box, job: Job, h: Host, supply: Supply, demand: Demand, cap: Cap) -> Spares:
    """A spare waits for a task of its size, and is given up after an exponential time.

    [work] --> (spare) --> |start_in_spare| --> (reusing) --> [reuse] --> preparation
                  |
                  +------> [expire] --> (p_R), (p_mem)

    With a timeout of 0, `expire` is immediate, and fires once no task wants the spare.
    """
    sub, sizes = box.subnet("P12", job.source), job.sizes_on(h)
    timeout, found = job.application.idle_timeout, {}
    counted = sub.place("spares") if len(sizes) > 1 else None
    for size in sizes:
        of = label(size, sizes)
        found[size] = total(spare := one(sub.place("spare", of=of)), one(counted))
        if timeout:
            expire = sub.timed("expire", Exponential(timeout), of=of)
            expire.is_the_jobs_own = False
        else:
            expire = sub.immediate("expire", Priority.EXPIRE, of=of)
        expire.take(spare, one(counted)).put(supply.releases[size])
    if counted:
        _make_room(box, job, found, counted, supply, demand, cap)
    return found


def _make_room(
    box: Box, job: Job, found: Spares, counted: str, supply: Supply, demand: Demand, cap: Cap
) -> None:
    """Where a ready task does not fit, spares of other sizes are given up for it.

    (waiting_for.SIZE) <-> |lack| --> (cramped) --> |give_up| <-- (spare.OTHER)
                             o- (p_mem), with the weight that SIZE needs
    """
    sub, sizes = box.subnet("P12", job.source), list(found)
    cramped = one(sub.place("cramped"))
    for size, spare in found.items():
        give_up = sub.immediate("give_up", Priority.CLEAR, of=label(size, sizes))
        give_up.take(cramped, spare).put(supply.returns[size])
        for resource, needed in supply.room[size].items():
            lack = sub.immediate("lack", Priority.GIVE_UP_SPARE, of=label(size, sizes))
            lack.test(one(demand.waiting_for[size], counted, cap.free))
            lack.unless({resource: needed}).put(cramped)


def in_spare(job: Job, spare: Arcs, cap: Cap) -> Acquisition:
    """A task that takes a spare pays the reuse time in place of the launch time."""
    return Acquisition(
        "P12",
        "_in_spare",
        ("reusing", "reuse"),
        job.application.reuse_time,
        takes=total(spare, one(cap.free)),
        puts={},
        start=Priority.START_IN_SPARE,
        prelaunch=Priority.PRELAUNCH_IN_SPARE,
    )


def end_of_spares(box: Box, job: Job, found: Spares, supply: Supply, ending: Arcs) -> None:
    """The spares that are left go back to the host when the job ends.

    (spare) --> |hand_back| --> (p_R), (p_mem)        it tests that the job is ending
    """
    sub = box.subnet("P12", job.source)
    for size, spare in found.items():
        hand_back = sub.immediate("hand_back", Priority.CLEAR, of=label(size, list(found)))
        hand_back.take(spare).test(ending).put(supply.releases[size])
