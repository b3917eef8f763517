"""P11: the pace at which YARN grants new containers."""

from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.distributions import INSTANT
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, one
from tez2gspn.transforms.to_net.patterns.ports import Pace
from tez2gspn.transforms.to_net.priorities import Priority


def heartbeat(box: Box, h: Host, is_shared: bool = False) -> Pace:
    """After each grant the host pauses, for its heartbeat divided by its nodes.

    (granting: 1) --> |start| --> (paused) --> [pause] --> (granting)

    A host that jobs share has `granting` even with no heartbeat: it grants one at a time.
    """
    if h.heartbeat == INSTANT and not is_shared:
        return Pace()
    sub = box.subnet("P11", h.source)
    granting = one(sub.place("granting", tokens=1))
    if h.heartbeat == INSTANT:
        return Pace(granting, granting)
    paused = one(sub.place("paused"))
    sub.timed("pause", h.pause, servers=1).take(paused).put(granting).is_the_jobs_own = False
    return Pace(granting, paused)


def end_of_pause(box: Box, h: Host, pace: Pace, ending: Arcs) -> None:
    """A pause ends with the job, so that the next one finds the host as the first one did.

    (paused) --> |resume| --> (granting)        it tests that the job is ending
    """
    if pace.spent != pace.permit:
        resume = box.subnet("P11", h.source).immediate("resume", Priority.CLEAR)
        resume.take(pace.spent).test(ending).put(pace.permit)
