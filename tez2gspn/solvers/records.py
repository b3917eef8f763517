"""The records that the compiled engines read a net from.

Input and inhibitor arcs have one form, `sign * tokens >= level`, and equal arcs share one
*condition*. A *mark* tells what a firing does to the books: it ends a span, begins one, or draws a
factor.
"""

import numpy as np

IMMEDIATE, EXPONENTIAL, DETERMINISTIC, GAMMA, UNIFORM, TRIANGULAR, NORMAL = range(7)
ENDS, BEGINS, DRAWS = range(3)
NONE = -1


def record(**fields: str) -> np.dtype[np.void]:
    """A C struct. Whole numbers have one type, or Numba would compile each part for several."""
    return np.dtype(list(fields.items()), align=True)


PLACE = record(area="f8", initial="i8")
ARC = record(level="i8", sign="i8", place="i8", condition="i8", used="i8")  # by each firing
CONDITION = record(level="i8", start="i8", waiting="i8")
CHANGE = record(
    by="i8", place="i8", wakes_from="i8", wakes_to="i8",  # the conditions that it may make true
    lowest="i8", width="u8",  # it can do that only if it leaves the place within this range
)  # fmt: skip
MARK = record(kind="i8", target="i8")
# In the records below, a gap sets the state of a simulation apart from what is constant.
TRANSITION = record(
    arcs_from="i8", arcs_to="i8",
    changes_from="i8", changes_to="i8",
    dependents_from="i8", dependents_to="i8",  # the timed transitions whose enabling it may change
    marks_from="i8", marks_to="i8",
    distribution="u1",
    in_conflict="u1",  # its order among the transitions of its priority may matter
    preempts="u1",  # it may disable a timer that has a memory
    preemptible="u1",  # it has such timers
    most_repeats="i8",  # the firings in a row that may be made at once
    weights="i8", factor="i8", priority="i8", servers="i8",
    a="f8", b="f8", c="f8",  # the distribution's parameters; `a` is an immediate one's weight
    key="u8",

    stream="u8", ahead="f8", running="i8", timer="i8", members="i8",
    fired="i8", times="f8",  # the sum of the times of its firings
    parked="i8", on_agenda="u1", stale="u1", is_noted="u1",
)  # fmt: skip
SPAN = record(
    name="i8", continues="i8", primary="u1", ends_from="i8", ends_to="i8",

    open="i8", first="i8", last="i8",
    epoch="f8", began="f8",  # of the one that ended last
)  # fmt: skip
WEIGHTS = record(
    steps_from="i8", steps_to="i8", period="i8",

    step="i8", left="i8",
)  # fmt: skip
FACTOR = record(a="f8", b="f8", c="f8", value="f8")
