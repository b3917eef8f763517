"""The order in which the immediate transitions of one instant fire."""

from enum import IntEnum, auto


class Priority(IntEnum):
    """From the first to fire to the last. Each rule of `docs/semantics.md` has its own."""

    # What follows from the timed transitions that have just fired.
    BOOKKEEPING = auto()  # none of these can disable another, so their order is of no account
    RETURN = auto()
    PROMOTE = auto()
    OUTCOME = auto()
    THROTTLE = auto()
    CLEAR = auto()
    END_OF_JOB = auto()

    # Jobs leave their queue, and others are admitted to it.
    MOVE_UP = auto()
    ADMIT = auto()
    JOIN_LINE = auto()
    END_OF_REVIEW = auto()

    # A round of preemption is complete before any room is granted.
    PREEMPT = auto()

    # A job's spare containers go first.
    START_IN_SPARE = auto()
    PRELAUNCH_IN_SPARE = auto()
    EXPIRE = auto()

    # New containers. Where a job spans hosts, it sees every host's offer before it takes one.
    OFFER_ON_ALL_HOSTS = auto()
    START = auto()
    DECLINE = auto()
    PRELAUNCH_ON_OFFER = auto()
    OFFER = auto()

    # Room is made for ready tasks, and what is left goes to tasks that are not ready.
    GIVE_UP_SPARE = auto()
    EVICT = auto()
    PRELAUNCH = auto()
    WITHDRAW_OFFER = auto()

    WATCH = auto()  # what the timer of preemption sees, once all else has settled
    END_OF_ROUND = auto()


class Step(IntEnum):
    """The order within an offer, which is complete before another begins."""

    BID = auto()
    CONTEST = auto()
    APPROACH = auto()  # a level moves to a job that it has passed
    OFFER = auto()
    RETREAT = auto()  # no job is at the level, so it moves on
    CLOSE = auto()
    OPEN = auto()
