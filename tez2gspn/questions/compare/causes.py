"""The causes of the difference between two runs, gathered by kind and put in words."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from tez2gspn.history.run import node_name
from tez2gspn.questions.advice import symptoms
from tez2gspn.questions.advice.subject import Subject, spelt
from tez2gspn.questions.compare import pricing as kinds
from tez2gspn.questions.compare.pricing import Priced
from tez2gspn.solvers.result import seconds_of
from tez2gspn.support import figures
from tez2gspn.support.errors import listed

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
            return f"{name} read {kinds.data_ratio(old, new, name):.2g} times as much"
        if kind == kinds.COUNTS:
            return f"{name}: {old.job.vertex[name].tasks:,} → {new.job.vertex[name].tasks:,}"
        if not (percent := round(100 * (priced.slowdown[name] - 1))):
            return f"other tasks of {name} were the slow ones"
        return f"{name} took {abs(percent)} % {'more' if percent > 0 else 'less'} for like work"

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
            slow = symptoms.slow_nodes(run)
            return (
                listed((f"{node_name(s.node)} at {s.ratio:.1f} times the others" for s in slow), 3)
                or "none"
            )
        case kinds.CAP:
            caps = [v.max_concurrency for v in job.vertices if v.max_concurrency]
            return f"at most {min(caps):,} tasks of a vertex" if caps else "no cap"
        case kinds.WAITING:
            return spelt(symptoms.waited_for_yarn(run, seconds_of(subject.result)))
    around = job.startup.mean + job.application.close_time.mean
    return f"{spelt(around)} for the job and {spelt(job.hosts[0].launch.mean)} for a container"


def both(old: str, new: str) -> str:
    """A value in the old run and in the new."""
    return old if old == new else f"{old} → {new}"
