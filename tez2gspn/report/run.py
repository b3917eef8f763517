"""The document of a prediction, sized for a screen."""

from collections.abc import Iterator

from tez2gspn.questions.prediction import Prediction, path_of
from tez2gspn.report import grids, replay, wording
from tez2gspn.report.document import Block, Document, Section, Table, Text
from tez2gspn.solvers.result import Result
from tez2gspn.support.figures import PERCENT, PLAIN, number, part_of, priced, rate_unit, time_unit

_MOST_VERTICES, _OF_A_LARGE_JOB = 14, 8
_MOST_HOSTS = 8

_Part = list[Block]


def document(run: Prediction, with_notes: bool = True) -> Document:
    if run.mix and run.mix.logged:
        return replay.document(run, with_notes)
    result, net = run.result, run.net
    nodes = net and wording.size_of_net(net)
    where = f"{run.path}: " if run.path and not run.mix else ""
    if run.subject:
        heading = f"{where}{run.subject.name} ({wording.size_of(run.subject)})"
    else:
        assert net
        heading = f"{where}{net.name} ({nodes})"
    closing: _Part = [Text(note, "note") for note in run.notes if with_notes]
    closing.append(Text(wording.method(run), "aside"))
    if run.net_file:
        closing.append(Text(f"Wrote {run.net_file} ({nodes}).", "aside"))
    parts: list[_Part] = [
        *_nodes(result),
        _deadlock(result),
        _headline(run),
        *(_mix(run) if result.jobs else ()),
        _elapsed(run),
        [grids.queues(run)] if result.queues else [],
        _hosts(result),
        _vertices(result),
        closing,
    ]
    return Document(heading, list(map(Section, parts)), warnings=result.warnings)


def _headline(run: Prediction) -> _Part:
    result, response = run.result, run.result.response_time
    if not (response and result.throughput):
        return []
    unit = time_unit(response.mean)
    rows = [("Response time", f"{unit.measure(response)}   {wording.tail(result)}")]
    if result.queueing_time:
        share = PERCENT.plain(result.queueing_time.mean / response.mean, 2)
        rows.append(("  of it queueing", f"{unit.measure(result.queueing_time)} ({share})"))
    if run.range:
        low, high = (unit.plain(end) for end in run.range)
        why = "since one run does not show how much of a task's time is overhead"
        rows.append(("  it may be", f"{low} to {high}, {why}"))
    if result.bounds:
        low, high = (unit.plain(bound, 4) for bound in result.bounds)
        rows.append(("Bounds on one job", f"{low} to {high}, for fixed task times only"))
    rows.append(("Throughput", rate_unit(result.throughput.mean).measure(result.throughput)))
    if run.price and (cost := run.cost()):
        rows.append(("Cost of one job", priced(cost.mean, run.price)))
    if verdict := wording.verdict(run):
        rows.append(("Deadline", verdict))
    if result.outputs:
        units = {output.name: output.unit_name for output in run.job.outputs} if run.job else {}
        outputs = (
            f"${n} = {number(v)} {units.get(n, '')}".strip() for n, v in result.outputs.items()
        )
        rows.append(("Outputs", ", ".join(outputs)))
    return [Table(("", ""), rows, left=(0, 1), marked=(0,))]


def _mix(run: Prediction) -> Iterator[_Part]:
    yield [grids.times(run.result)]
    yield [Text(sentence) for sentence in wording.outcomes(run)]
    yield [grids.loads(run)]


def _hosts(result: Result) -> _Part:
    grid = grids.hosts(result, _MOST_HOSTS)
    return [grid, *_more(len(result.hosts) - len(grid.rows))] if grid.rows else []


def _vertices(result: Result) -> _Part:
    if not result.vertices:
        return []
    most = _MOST_VERTICES if len(result.vertices) <= _MOST_VERTICES else _OF_A_LARGE_JOB
    grid = grids.vertices(result, most)
    marks = dict.fromkeys(result.critical_path, "*")
    return [
        Table(
            grid.headings, [[f"{marks.get(name, ' ')} {name}", *rest] for name, *rest in grid.rows]
        ),
        *_more(len(result.vertices) - len(grid.rows)),
        Text(f"* Critical path: {path_of(result)}"),
        Text(f"A task's time: {wording.split_of_time(result)}"),
    ]


def _elapsed(run: Prediction) -> _Part:
    if run.job and (response := run.result.response_time):
        rows = [
            (part.name, part_of(part.seconds, response.mean), PERCENT.whole(part.share))
            for part in run.parts_of_time(most=4)
        ]
        return [Table(("Where the time goes", "", ""), rows, marked=(0,))]
    by_class = []
    for name in run.mix.jobs if run.mix else ():
        parts = run.parts_of_time(name, most=3)
        by_class.append((name, ", ".join(f"{PERCENT.whole(p.share)} {p.name}" for p in parts)))
    return [Table(("Job", "Where the time goes"), by_class, left=(0, 1))] if by_class else []


def _more(hidden: int) -> _Part:
    return [Text(f"  and {hidden:,} more, which the JSON lists", "aside")] if hidden else []


def _nodes(result: Result) -> list[_Part]:
    if not result.places:
        return []
    places, rates = (
        [(name, PLAIN.measure(m, 6)) for name, m in measures.items()]
        for measures in (result.places, result.transitions)
    )
    tokens = Table(("Place", "Mean tokens"), places, left=(0, 1))
    return [[tokens], [Table(("Transition", "Throughput"), rates, left=(0, 1))]]


def _deadlock(result: Result) -> _Part:
    if not result.deadlock:
        return []
    if time := result.deadlock.time:
        return [
            Text(f"The net deadlocks, after a mean time of {PLAIN.measure(time, 7)}.", "strong")
        ]
    chance = PLAIN.measure(result.deadlock.probability)
    return [Text(f"The net deadlocks with probability {chance}, and else runs for ever.", "strong")]
