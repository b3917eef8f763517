"""P14: attempts that fail."""

from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.net import Arcs
from tez2gspn.transforms.to_net.builder import Box, one
from tez2gspn.transforms.to_net.priorities import Priority


def failures(box: Box, v: Vertex, lane: int | None, working: str, retry: Arcs) -> tuple[str, str]:
    """Whether an attempt will fail is drawn as it starts to work. If so, its task asks again.

                   +--> |will_succeed| --> (working)
    (attempt) -----+
                   +--> |will_fail| --> (failing) --> [fail] --> (queued), (p_R), (p_mem)

    The places `attempt` and `failing` are returned.
    """
    sub, chance = box.subnet("P14", v.source, lane), v.failure_probability
    attempt, failing = sub.place("attempt"), sub.place("failing")
    weights = {"will_succeed": 1 - chance, "will_fail": chance}
    outcomes = sub.choice(weights, Priority.OUTCOME, len(box.net.drafts))
    for outcome, place in zip(outcomes, (working, failing), strict=True):
        outcome.take(one(attempt)).put(one(place))
    sub.timed("fail", v.failure_time or v.time).take(one(failing)).put(retry)
    return attempt, failing
