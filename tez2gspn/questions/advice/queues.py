"""Advice for a replay: the queues' own settings, each tried on all the runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from statistics import fmean
from typing import Any

from tez2gspn.hadoop.scheduler.capacity import Scheduler
from tez2gspn.hadoop.scheduler.files import PREFIX
from tez2gspn.loading.mix import MixSetup
from tez2gspn.loading.opening import open_setup
from tez2gspn.loading.request import Request
from tez2gspn.metamodels.mix import Mix
from tez2gspn.profiles.vsl import variables
from tez2gspn.questions import Answer, records
from tez2gspn.questions.prediction import Prediction, predict
from tez2gspn.questions.replay import Replayed, means, replayed
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import silent
from tez2gspn.support.errors import NOWHERE, Tez2GspnError, option
from tez2gspn.support.figures import number
from tez2gspn.support.tables import grouped

WORTH = 0.03
"""The share of a mean time that a change must move it by, since a busy day is chaotic."""
_PREEMPTION = "yarn.resourcemanager.scheduler.monitor.enable"
_MOVED = 10  # points of capacity
_MOST_QUEUES = 4  # those whose runs take the most time in all
_Times = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class QueueChange:
    """`set` has the values that try it, and `settings` YARN's properties.

    `queues` and `users` have the mean response time of each, before and after.
    """

    action: str
    set: Mapping[str, str]
    settings: Mapping[str, str]
    response_time: float = 0.0
    saving: float = 0.0
    queues: _Times = field(default_factory=dict)
    users: _Times = field(default_factory=dict)


@dataclass(frozen=True)
class QueueAdvice(Answer):
    """`changes` shorten the mean `response_time` of the replayed runs, the best first."""

    measured: float
    response_time: float
    changes: tuple[QueueChange, ...]
    rejected: tuple[QueueChange, ...]
    warnings: tuple[str, ...]
    run: Prediction = field(repr=False, compare=False, kw_only=True)

    def record(self) -> dict[str, Any]:
        own = "measured", "response_time", "changes", "rejected", "warnings"
        entries = {"model": str(self.run.path), **{key: getattr(self, key) for key in own}}
        return dict(records.plain(entries | {"notes": self.run.notes}))


def advise(request: Request) -> QueueAdvice:
    if not request.queues:
        fault = "advice on queues starts from their settings, which the logs lack"
        raise NOWHERE.error(fault, f"add {option('queues', 'capacity-scheduler.xml')}")
    setup, settings = open_setup(request), request.settings
    assert isinstance(setup, MixSetup)
    setup.require_known(setup.untagged(settings))
    setup = setup.tagged(settings)
    mix = setup.subject(settings, request.overrides)
    run = predict(Problem(mix, request.unfold), setup.label, request)
    before, warnings = replayed(mix, run.result), list(run.result.warnings)
    measured, usual = means(before)
    moves, tried = list(_moves(mix, setup.placed(settings), before)), []
    with request.watching() as options:
        for done, move in enumerate(moves):
            options.progress("trying the queues' settings", done / len(moves))
            try:
                other = setup.subject({**settings, **variables.given(move.set)}, request.overrides)
                own = replace(options, progress=silent)
                after = replayed(other, solve(Problem(other, request.unfold), "sim", own))
            except Tez2GspnError as error:
                warnings.append(NOWHERE.says(f"this could not be tried: {move.action} ({error})"))
                continue
            time = means(after)[1]
            queues, users = (_by(key, before, after) for key in ("queue", "user"))
            tried.append(
                replace(move, response_time=time, saving=usual - time, queues=queues, users=users)
            )
    tried.sort(key=lambda change: -change.saving)
    good = sum(change.saving > WORTH * usual for change in tried)
    return QueueAdvice(
        measured, usual, tuple(tried[:good]), tuple(tried[good:]), tuple(warnings), run=run
    )


def _by(key: str, before: list[Replayed], after: list[Replayed]) -> _Times:
    old, new = (grouped(runs, lambda run: getattr(run, key)) for runs in (before, after))
    return {name: (means(old[name])[1], fmean(r.predicted for r in new[name])) for name in old}


def _moves(mix: Mix, scheduler: Scheduler, runs: list[Replayed]) -> Iterator[QueueChange]:
    def setting(queue: str, action: str, key: str, value: str, its: str = "") -> QueueChange:
        name = f"{PREFIX}{scheduler.leaves[queue]}.{its or key}"
        return QueueChange(action, {f"queue.{queue}.{key}": value}, {name: value})

    by_queue = grouped(runs, lambda run: run.queue)
    ranked = sorted(mix.in_use, key=lambda q: -sum(run.predicted for run in by_queue[q.name]))
    for q in ranked[:_MOST_QUEUES]:
        name, factor = q.name, q.user_limit_factor
        if q.capacity and factor and 0 < factor * q.capacity < q.maximum:
            action = f"Let one user of {name} borrow all that is idle"
            yield setting(name, action, "user-limit-factor", str(-(-q.maximum // q.capacity)))
        if len({run.user for run in by_queue[name]}) > 1:
            percent = "25" if q.minimum_user_limit > 25 else "100"
            action = f"Hold each busy user of {name} to as little as {percent} % of it"
            action = action if percent == "25" else f"Let the first user of {name} take all of it"
            yield setting(name, action, "minimum-user-limit-percent", percent)
        for share in sorted(
            {min(2 * q.master_share, Fraction(1)), q.master_share / 2} - {q.master_share}
        ):
            action = f"Let masters take {number(float(100 * share))} % of {name}"
            yield setting(name, action, "maximum-am-resource-percent", f"{float(share):g}")
        other = "fair" if q.ordering == "fifo" else "fifo"
        yield setting(
            name, f"Order the jobs of {name} as {other}", "ordering", other, "ordering-policy"
        )
        if q.maximum < 100 and scheduler.leaves[name].count(".") == 1:
            yield setting(name, f"Lift the maximum of {name}", "maximum", "100", "maximum-capacity")
    yield from _capacities(mix, scheduler, [q.name for q in ranked[:_MOST_QUEUES]])
    if len(mix.in_use) > 1:
        is_on = bool(mix.scheduling.preemption)
        values = {"preemption": str(int(not is_on))}, {_PREEMPTION: str(not is_on).lower()}
        yield QueueChange(f"Turn preemption {'off' if is_on else 'on'}, in yarn-site.xml", *values)


def _capacities(mix: Mix, scheduler: Scheduler, names: list[str]) -> Iterator[QueueChange]:
    """Between leaves of one parent, where the file gives plain percentages."""
    shares = {q.name: q.capacity for q in mix.in_use if q.capacity}
    keys = {name: f"{scheduler.leaves[name]}.capacity" for name in names if name in shares}
    texts = {n: own.text for n, key in keys.items() if (own := scheduler.properties.get(key))}
    stated = {n: Fraction(text) for n, text in texts.items() if text.replace(".", "", 1).isdigit()}
    for to, of in ((a, b) for a in stated for b in stated if a != b and stated[a]):
        parents = {scheduler.leaves[name].rpartition(".")[0] for name in (to, of)}
        scale = shares[to] / stated[to]
        if len(parents) > 1 or stated[of] <= _MOVED or shares[of] != scale * stated[of]:
            continue
        new = {to: stated[to] + _MOVED, of: stated[of] - _MOVED}
        yield QueueChange(
            f"Move {_MOVED} points of capacity from {of} to {to}",
            {f"queue.{n}.capacity": f"{float(share * scale):.10g}" for n, share in new.items()},
            {PREFIX + keys[n]: f"{float(share):g}" for n, share in new.items()},
        )
