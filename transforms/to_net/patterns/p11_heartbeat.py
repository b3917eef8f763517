"""P11: the pace at which YARN grants new containers."""

from tez2gspn.metamodels.cluster import Host
from tez2gspn.metamodels.distributions import INSTANT
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, one
from tez2gspn.transforms.to_net.patterns.ports import Heartbeat
from tez2gspn.transforms.to_net.priorities import Priority


def heartbeat(box: Box, h: Host, is_shared: bool = False) -> Heartbeat:
    """After each grant the host pauses, for its heartbeat divided by its nodes.

    (granting: 1) --> |start| --> (paused) --> [pause] --> (granting)

    A host that jobs share has `granting` even with no heartbeat: it grants one at a time.
    """
    if h.heartbeat == INSTANT and not is_shared:
        return Heartbeat()
    sub = box.subnet("P11", h.source)
    granting = one(sub.place("granting", tokens=1))
    if h.heartbeat == INSTANT:
        return Heartbeat(granting, granting)
    paused = one(sub.place("paused"))
    sub.timed("pause", h.pause, servers=1).take(paused).put(granting).is_the_jobs_own = False
    return Heartbeat(granting, paused)


def end_of_pause(box: Box, h: Host, beat: Heartbeat, ending: Arcs) -> None:
    """A pause ends with the job, so that the next one finds the host as the first one did.

    (paused) --> |resume| --> (granting)        it tests that the job is ending
    """
    if beat.spent != beat.permit:
        resume = box.subnet("P11", h.source).immediate("resume", Priority.CLEAR)
        resume.take(beat.spent).test(ending).put(beat.permit)
