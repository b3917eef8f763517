"""The least that would do if an imported job's task counts were tuned to it.

It bisects, with the counts that `advise` finds at each size.
"""

from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from tez2gspn.loading.setup import JobSetup
from tez2gspn.questions.advice.changes import Change
from tez2gspn.questions.advice.search import with_tuned_counts
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.questions.sizing.search import Search
from tez2gspn.questions.study import Point, Study
from tez2gspn.support.errors import Tez2GspnError


@dataclass(frozen=True)
class Tuned:
    """With the `change`, the job takes `time` at the `point`, by the deadline's statistic."""

    point: Point
    time: float
    change: Change


def tuned(study: Study, found: Search) -> Tuned | None:
    """None unless the size of one job's cluster is sought, and tuning allows a smaller one."""
    setup, axis = study.setup, study.axes[0]
    if not isinstance(setup, JobSetup) or len(study.axes) > 1 or found.largest:
        return None
    origin, deadline = setup.member.model.origin, found.deadlines[""]
    if not (origin and origin.has_cluster and axis.name in (origin.nodes, origin.slots)):
        return None
    values = sorted(axis.values)
    values = values[: values.index(found.answer.point[0])] if found.answer.meets else values
    options = replace(study.options, deadlines=(deadline,))

    @cache
    def at(number: int) -> Tuned | None:
        point = (values[number],)
        options.progress(f"{study.label(point)}: tuning the task counts", None)
        with suppress(Tez2GspnError):  # such as too few nodes for the master
            subject = Subject(setup.member, *study.inputs(point), options, study.unfold)
            if change := with_tuned_counts(subject):
                share = deadline.percentile
                time = change.result.percentile(share) if share else change.seconds
                return Tuned(point, time, change) if time <= deadline.limit else None
        return None

    if not (values and at(len(values) - 1)):
        return None
    return at(bisect_left(range(len(values) - 1), True, key=lambda number: bool(at(number))))
