"""The report of one run, sized for a screen."""

from collections.abc import Iterator

from rich.console import RenderableType

from tez2gspn.report import grids, wording
from tez2gspn.report.figures import PERCENT, PLAIN, number, part_of, rate_unit, time_unit
from tez2gspn.report.run import Run
from tez2gspn.report.tables import line, table
from tez2gspn.solvers.result import Result

_MOST_VERTICES, _OF_A_LARGE_JOB = 14, 8
_MOST_HOSTS = 8

_Part = list[RenderableType]


def report(run: Run) -> Iterator[RenderableType]:
    result, net = run.result, run.net
    nodes = net and wording.size_of_net(net)
    where = f"{run.path}: " if run.path else ""
    if run.job:
        yield line(f"{where}{run.job.name} ({wording.size_of(run.job)})", "bold")
    elif run.mix:
        yield line(f"{run.mix.name} ({wording.size_of(run.mix)})", "bold")
    elif net:
        yield line(f"{where}{net.name} ({nodes})", "bold")
    for part in (
        _nodes(result),
        _deadlock(result),
        _headline(run),
        *(_mix(run) if result.jobs else ()),
        _elapsed(run),
        [table(*grids.queues(run))] if result.queues else [],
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


def _headline(run: Run) -> _Part:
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
    if cost := wording.cost(run):
        rows.append(("Cost of one job", cost))
    if verdict := wording.verdict(run):
        rows.append(("Deadline", verdict))
    if result.outputs:
        outputs = (f"${name} = {number(value)}" for name, value in result.outputs.items())
        rows.append(("Outputs", ", ".join(outputs)))
    return [table(("", ""), rows, left=(0, 1), bold=(0,))]


def _mix(run: Run) -> Iterator[_Part]:
    yield [table(*grids.times(run.result))]
    yield [line(sentence) for sentence in wording.outcomes(run)]
    yield [table(*grids.loads(run), left=(0, 1, 2) if run.mix else (0,))]


def _hosts(result: Result) -> _Part:
    grid = grids.hosts(result, _MOST_HOSTS)
    return [table(*grid), *_more(len(result.hosts) - len(grid.rows))] if grid.rows else []


def _vertices(result: Result) -> _Part:
    if not result.vertices:
        return []
    most = _MOST_VERTICES if len(result.vertices) <= _MOST_VERTICES else _OF_A_LARGE_JOB
    headings, rows = grids.vertices(result, most)
    marks = dict.fromkeys(result.critical_path, "*")
    return [
        table(headings, ([f"{marks.get(name, ' ')} {name}", *rest] for name, *rest in rows)),
        *_more(len(result.vertices) - len(rows)),
        line(f"* Critical path: {wording.path_of(result)}"),
        line(f"A task's time: {wording.split_of_time(result)}"),
    ]


def _elapsed(run: Run) -> _Part:
    if run.job and (response := run.result.response_time):
        rows = [
            (part.name, part_of(part.seconds, response.mean), PERCENT.whole(part.share))
            for part in wording.parts_of_time(run, most=4)
        ]
        return [table(("Where the time goes", "", ""), rows, bold=(0,))]
    rows_by_class = [
        (name, ", ".join(f"{PERCENT.whole(p.share)} {p.name}" for p in parts))
        for name in (run.mix.jobs if run.mix else ())
        for parts in [wording.parts_of_time(run, name, most=3)]
    ]
    return [table(("Class", "Where the time goes"), rows_by_class, left=(0, 1))] * bool(run.mix)


def _more(hidden: int) -> _Part:
    return [line(f"  and {hidden:,} more, which the JSON lists", "dim")] if hidden else []


def _nodes(result: Result) -> _Part:
    if not result.places:
        return []
    places, rates = (
        [(name, PLAIN.measure(m, 6)) for name, m in measures.items()]
        for measures in (result.places, result.transitions)
    )
    tokens = table(("Place", "Mean tokens"), places, left=(0, 1))
    return [tokens, line(), table(("Transition", "Throughput"), rates, left=(0, 1))]


def _deadlock(result: Result) -> _Part:
    if not result.deadlock:
        return []
    if time := result.deadlock.time:
        return [line(f"The net deadlocks, after a mean time of {PLAIN.measure(time, 7)}.", "bold")]
    chance = PLAIN.measure(result.deadlock.probability)
    return [line(f"The net deadlocks with probability {chance}, and else runs for ever.", "bold")]
