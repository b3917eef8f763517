"""The causes of the difference between two runs, gathered by kind and put in words."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tez2gspn.history.fitting.draft import known
from tez2gspn.history.observed import Observed
from tez2gspn.questions.advice import cures
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.questions.compare import pricing as kinds
from tez2gspn.questions.compare.pricing import Priced
from tez2gspn.solvers.result import seconds_of
from tez2gspn.support import figures
from tez2gspn.support.errors import listed
from tez2gspn.support.figures import spelt

_SHOWN = 0.02  # of the time; a smaller cause is left with the unexplained rest


@dataclass(frozen=True)
class Cause:
    """Something that differs, and the `seconds` that it adds to the old run's time."""

    kind: str
    seconds: float
    text: str
    vertices: Mapping[str, float]


def causes_of(old: Subject, new: Subject, priced: Priced) -> tuple[Cause, ...]:
    """The largest first."""
    least = _SHOWN * (old.runs[0].run.seconds + new.runs[0].run.seconds) / 2
    parts: dict[str, dict[str, float]] = defaultdict(dict)
    for (kind, vertex), seconds in sorted(priced.seconds.items(), key=lambda pair: -abs(pair[1])):
        parts[kind][vertex] = seconds
    causes = []
    for kind, own in parts.items():
        if abs(total := sum(own.values())) >= least:
            order = sorted(own, key=lambda name: -own[name] * total)
            vertices = {n: own[n] for n in order if n and (n == order[0] or abs(own[n]) >= least)}
            causes.append(
                Cause(kind, total, _text(kind, list(vertices), old, new, priced), vertices)
            )
    return tuple(sorted(causes, key=lambda cause: -abs(cause.seconds)))


def _text(kind: str, vertices: list[str], old: Subject, new: Subject, priced: Priced) -> str:
    def of_vertex(name: str) -> str:
        if kind == kinds.DATA:
            ratio = figures.number(kinds.data_ratio(old, new, name), 2)
            return f"{name} read {ratio} times as much"
        if kind == kinds.COUNTS:
            return f"{name}: {old.job.vertex[name].tasks:,} → {new.job.vertex[name].tasks:,}"
        if kind == kinds.SKEW:
            ratios = (figures.number(s.runs[0].data_of_the_longest(name), 2) for s in (old, new))
            return f"the longest task of {name} read {both(*ratios)} times the usual input"
        if (percent := round(100 * (priced.slowdown[name] - 1))) * priced.seconds[kind, name] <= 0:
            return f"other tasks of {name} were the slow ones"
        way = "more" if percent > 0 else "less"
        return (
            f"{name} took {abs(percent)} % {way} for the same input{_how(old, new, name, priced)}"
        )

    if kind == kinds.PLAN:
        return both(
            *(
                listed([n for n in a.job.vertex if n not in b.job.vertex], 4) or "other edges"
                for a, b in ((old, new), (new, old))
            )
        )
    if vertices:
        return "; ".join(map(of_vertex, vertices[:3]))
    return both(_of_run(kind, old), _of_run(kind, new))


def _of_run(kind: str, subject: Subject) -> str:
    run, values, job = subject.runs[0], subject.by_role(), subject.job
    match kind:
        case kinds.REUSE:
            return "on" if values["reuse"] else "off"
        case kinds.CONTAINERS:
            return f"{values['slots']:,} on {figures.counted(int(values['nodes']), 'node')}"
        case kinds.SLOW_START:
            ends = (values[name] for name in ("slow_start", "slow_start_max") if name in values)
            return " to ".join(dict.fromkeys(f"{end:g}" for end in ends))
        case kinds.FAILURES:
            return figures.counted(
                sum(len(v.failures) for v in run.vertices.values()), "failed attempt"
            )
        case kinds.SLOW_NODE:
            slow = cures.slow_nodes(run)
            hosts = [f"{subject.host(s.node)} at {s.ratio:.1f} times the others" for s in slow]
            return listed(hosts, 3) or "none"
        case kinds.CAP:
            caps = [v.max_concurrency for v in job.vertices if v.max_concurrency]
            return f"at most {min(caps):,} tasks of a vertex" if caps else "no cap"
        case kinds.WAITING:
            return spelt(cures.waited_for_yarn(run, seconds_of(subject.result)))
    around = (
        f"{spelt(job.startup.mean)} to start, {spelt(job.application.close_time.mean)} to close"
    )
    return f"{around} and {spelt(job.hosts[0].launch.mean)} for a container"


def starting_or_closing(old: Subject, new: Subject, seconds: float) -> str:
    """The part of them that is most of these seconds, if any is."""

    def parts(run: Observed) -> dict[str, float]:
        splits = (
            v.initialized - v.init_requested for v in run.run.vertices.values() if v.has_initializer
        )
        return {
            "computing splits": known(splits).max(initial=0),
            "committing the output": run.run.seconds - run.last_end,
        }

    before, after = parts(old.runs[0]), parts(new.runs[0])
    return next((part for part in before if (after[part] - before[part]) / seconds > 0.5), "")


def _how(old: Subject, new: Subject, name: str, priced: Priced) -> str:
    """Whether the difference was in computing or in waiting, where the CPU counters tell."""
    shares = [
        np.nansum(run.counter(name, "cpu")) / max(np.nansum(run.vertices[name].work), 1e-9)
        for run in (old.runs[0], new.runs[0])
    ]
    if not all(shares):
        return ""
    slowdown = priced.slowdown[name]
    computing = (min(shares[1], 1) * slowdown - min(shares[0], 1)) / (slowdown - 1)
    if 1 / 3 < computing < 2 / 3:
        return ", both computing and waiting"
    return ", mostly computing" if computing > 1 / 2 else ", mostly waiting"


def both(old: str, new: str) -> str:
    """A value in the old run and in the new."""
    return old if old == new else f"{old} → {new}"
