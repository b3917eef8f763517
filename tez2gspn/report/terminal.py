"""The report of one run, sized for a screen."""

from collections.abc import Iterator

from rich.console import RenderableType

from tez2gspn.metamodels.measures import PHASES
from tez2gspn.report import wording
from tez2gspn.report.figures import PERCENT, PLAIN, number, rate_unit, time_unit
from tez2gspn.report.run import Run
from tez2gspn.report.tables import line, table
from tez2gspn.solvers.result import Result

_MOST_VERTICES = 14
_MOST_HOSTS = 8


def report(run: Run) -> Iterator[RenderableType]:
    result, net = run.result, run.net
    nodes = net and wording.size_of_net(net)
    if run.job:
        yield line(f"{run.path}: {run.job.name} ({wording.size_of(run.job)})", "bold")
    elif net:
        yield line(f"{run.path}: {net.name} ({nodes})", "bold")
    for part in (
        _nodes(result),
        _deadlock(result),
        _headline(run),
        _hosts(result),
        _vertices(result),
    ):
        if part:
            yield from (line(), *part)
    yield line()
    yield from (line(note, "yellow") for note in run.notes)
    yield line(wording.method(run), "dim")
    if run.net_file:
        yield line(f"Wrote {run.net_file} ({nodes}).", "dim")


def _headline(run: Run) -> list[RenderableType]:
    result, response = run.result, run.result.response_time
    if not (response and result.throughput):
        return []
    unit = time_unit(response.mean)
    rows = [("Response time", f"{unit.measure(response)}   {wording.tail(result)}")]
    if result.queueing_time:
        share = PERCENT.plain(result.queueing_time.mean / response.mean, 2)
        rows.append(("  of it queueing", f"{unit.measure(result.queueing_time)} ({share})"))
    if result.bounds:
        low, high = (unit.plain(bound, 4) for bound in result.bounds)
        rows.append(("Bounds on one job", f"{low} to {high}, for fixed task times only"))
    rows.append(("Throughput", rate_unit(result.throughput.mean).measure(result.throughput)))
    if verdict := wording.verdict(run):
        rows.append(("Deadline", verdict))
    if result.outputs:
        outputs = (f"${name} = {number(value)}" for name, value in result.outputs.items())
        rows.append(("Outputs", ", ".join(outputs)))
    return [table(("", ""), rows, left=(0, 1), bold=(0,))]


def _hosts(result: Result) -> list[RenderableType]:
    hosts = list(result.hosts.items())
    shown = (
        sorted(hosts, key=lambda h: -h[1].utilization.mean) if len(hosts) > _MOST_HOSTS else hosts
    )
    rows = [
        (name, *(PERCENT.measure(m, 4) if m else "" for m in (h.utilization, h.busy, h.memory)))
        for name, h in shown[:_MOST_HOSTS]
    ]
    memory = "Memory" if any(h.memory for _, h in hosts) else ""
    parts: list[RenderableType] = [table(("Host", "Utilization", "Busy", memory), rows)]
    return [*parts, *_more(len(hosts) - len(rows))] if rows else []


def _vertices(result: Result) -> list[RenderableType]:
    if not result.vertices:
        return []
    vertices, critical = result.vertices, set(result.critical_path)
    unit = time_unit(max(v.end.mean for v in vertices.values()))
    shown = wording.weightiest(result, _MOST_VERTICES)
    seconds = wording.task_seconds(result)
    phases = [phase for phase in PHASES if seconds[phase] > 1e-9 * sum(seconds.values())]
    rows = [
        (
            f"{'*' if name in critical else ' '} {name}",
            f"{v.tasks:,}",
            *(
                unit.rounded(m.mean)
                for m in (v.start, v.end, *(v.phases[phase] for phase in phases))
            ),
        )
        for name, v in vertices.items()
        if name in shown
    ]
    headings = ("Vertex, by rank", "Tasks", "Start", "End", *(p.capitalize() for p in phases))
    return [
        table(headings, rows),
        *_more(len(vertices) - len(rows)),
        line(),
        line(f"* Critical path: {wording.path_of(result)}"),
        line(f"A task's time: {wording.split_of_time(result)}"),
    ]


def _more(hidden: int) -> list[RenderableType]:
    return [line(f"  and {hidden:,} more, which --json lists", "dim")] if hidden else []


def _nodes(result: Result) -> list[RenderableType]:
    if not result.places:
        return []
    places, rates = (
        [(name, PLAIN.measure(m, 6)) for name, m in measures.items()]
        for measures in (result.places, result.transitions)
    )
    tokens = table(("Place", "Mean tokens"), places, left=(0, 1))
    return [tokens, line(), table(("Transition", "Throughput"), rates, left=(0, 1))]


def _deadlock(result: Result) -> list[RenderableType]:
    if not result.deadlock:
        return []
    if time := result.deadlock.time:
        return [line(f"The net deadlocks, after a mean time of {PLAIN.measure(time, 7)}.", "bold")]
    chance = PLAIN.measure(result.deadlock.probability)
    return [line(f"The net deadlocks with probability {chance}, and else runs for ever.", "bold")]
