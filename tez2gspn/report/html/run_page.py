"""What goes on the page of a run, and what is left out of a large one."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from tez2gspn.metamodels.distributions import INSTANT, describe
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.questions.axes import shown
from tez2gspn.questions.chart_data import ChartData
from tez2gspn.questions.costs import counts_memory
from tez2gspn.questions.prediction import Prediction, path_of, title_of
from tez2gspn.report import grids, replay, wording
from tez2gspn.report.document import Block, Charts, Document, Section, Table, Text
from tez2gspn.report.html import charts, dag, mix_charts, replay_page, run_charts
from tez2gspn.report.html.rendering import render
from tez2gspn.report.html.subnet import Drawer
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Spread
from tez2gspn.support import figures
from tez2gspn.support.errors import listed, option
from tez2gspn.support.figures import PERCENT, time_unit
from tez2gspn.support.tables import grouped

_MOST_VERTICES = 1_000  # in a DAG or a table
_MOST_CLASSES = 4
_OTHER_PARTS = {
    "queueing": "is spent queueing behind other jobs",
    "start-up": "is start-up",
    "waiting": "is spent waiting between vertices",
    "closing": "is spent closing the job",
}
_MOST_ROWS = 40  # of the timeline
_MOST_HOSTS = 5
_MOST_NODES, _MOST_IN_A_BOX, _MOST_IN_A_WHOLE = 1_200, 60, 300
_MOST_WITH_NEIGHBOURS = 80  # the time to untangle a drawing grows with the fourth power of this


def document(run: Prediction, data: ChartData, options: Options) -> Document:
    """The page of a job or of a mix."""
    assert run.subject
    if run.mix and run.mix.logged:
        return replay_page.document(run, data)
    return Document(
        _answer(run),
        details(run, data, options),
        lead=summary(run),
        title=_title(run),
        about=f"{run.subject.name}: {wording.size_of(run.subject)}.",
        warnings=[*run.notes, *run.result.warnings],
    )


def summary(run: Prediction) -> list[Block]:
    if not run.mix:
        return [_filled("job-summary.html", run=run, result=run.result)]
    if run.mix.logged:
        return [*replay.lead(run), *replay.by_queue(run).blocks]
    meaning = (
        "Queueing is the wait to be admitted. Slowdown is the response time over that of one job "
        "with the cluster to itself."
    )
    return [grids.times(run.result), Text(meaning, "aside"), *map(Text, wording.outcomes(run))]


def details(run: Prediction, data: ChartData, options: Options) -> list[Section]:
    assert run.subject
    if run.mix and run.mix.logged:
        return replay_page.details(run, data)
    subject, net, changes = run.subject, data.net, list(_changes(run))[:_MOST_VERTICES]
    own = _of_mix(run, subject, data) if isinstance(subject, Mix) else _of_job(run, subject, data)
    boxes = _boxes(net, run.mix) if net else []
    own["whole"] = net and len(net.nodes) <= _MOST_IN_A_WHOLE and Drawer(net).whole()
    body = _filled(
        "run.html", run=run, result=run.result, options=options, net=net, boxes=boxes, **own
    )
    changed = [Table(("Variable", "Logged", "Here"), changes)] if changes else []
    return [Section(changed, "What differs from the logged run"), Section([body])]


def inputs(subject: Job | Mix, options: Options, heading: str) -> Section:
    if isinstance(subject, Mix) and subject.logged:
        return Section([Text(f"{wording.size_of(subject)}.")], heading)
    return Section([_filled("inputs.html", subject=subject, options=options, heading=heading)])


def _filled(template: str, **parts: Any) -> Charts:
    modules = {"figures": figures, "grids": grids, "wording": wording}
    functions = {f.__name__: f for f in (counts_memory, describe, option, path_of, shown)}
    markup = render(template, INSTANT=INSTANT, most=_MOST_VERTICES, **modules, **functions, **parts)
    return Charts([("", markup)], pairs=False)


def _title(run: Prediction) -> str:
    assert run.subject
    if not run.mix:
        return f"How long {title_of(run.subject)} takes"
    if len(run.mix.jobs) == 1:
        return f"How jobs of {title_of(run.subject)} share the cluster"
    return f"How {title_of(run.subject)} share the cluster"


def _answer(run: Prediction) -> str:
    if run.mix:
        names = list(run.mix.jobs)
        times = [f"{_time(run, name)} for {name}{_slowdown(run, name)}" for name in names]
        late = [name for name in names if (verdict := run.verdict(name)) and not verdict.met]
        met = {None: "", True: " Every deadline is met."}.get(
            run.meets_deadline, f" The deadline is missed by {listed(late)}."
        )
        return f"A job takes {listed(times, _MOST_CLASSES)}.{met}"
    largest = run.parts_of_time()[0]
    what = f"goes to {largest.name}" if largest.is_vertex else _OTHER_PARTS[largest.name]
    text = f"A job takes {_time(run)}, and {PERCENT.whole(largest.share)} of that {what}."
    return f"{text} The deadline of {said}." if (said := wording.verdict(run)) else text


def _time(run: Prediction, name: str = "") -> str:
    """The response time, to the digits that the simulation and the model's error leave."""
    response = run.measured(name).response_time
    assert response
    unit, noise = time_unit(response.mean), response.half_width / response.mean
    error = max(run.trust[name].error if name in run.trust else 0, noise if noise > 0 else 0)
    return f"about {unit.within(response.mean, error)}" if error else unit.plain(response.mean, 4)


def _slowdown(run: Prediction, name: str) -> str:
    slowdown = run.result.jobs[name].slowdown
    if not slowdown or slowdown.mean < 1.05:
        return ""
    return f" ({slowdown.mean:,.1f} times as long as alone)"


def _of_job(run: Prediction, job: Job, data: ChartData) -> dict[str, Any]:
    result, typical, waves = run.result, data.timeline, data.waves
    histogram, verdict = data.histograms.get(""), run.verdict()
    varies = histogram and _varies(histogram)
    rows, lines = (wording.weightiest(result, most) for most in (_MOST_ROWS, len(charts.SERIES)))
    hosts = [host for host in job.hosts if any(v.host == host for v in job.vertices)]
    deadline = verdict.deadline.seconds if verdict else None
    return {
        "dags": _dags(run, {"": job}),
        "rows": len(rows),
        "timeline": typical and run_charts.timeline(typical, rows, result.critical_path),
        "cores": [run_charts.cores(typical, job, h) for h in hosts[:_MOST_HOSTS] if typical],
        "distribution": histogram and varies and run_charts.distribution(histogram, deadline),
        "staircase": waves and run_charts.staircase(waves, lines),
    }


def _of_mix(run: Prediction, mix: Mix, data: ChartData) -> dict[str, Any]:
    varies = any(map(_varies, data.histograms.values()))
    return {
        "dags": _dags(run, mix.jobs),
        "holders": data.timeline and mix_charts.holders(data.timeline, list(mix.jobs)),
        "distribution": varies and mix_charts.distributions(data.histograms),
    }


def _varies(histogram: Spread) -> bool:
    return histogram.percentile(99) > histogram.percentile(1)


def _dags(run: Prediction, jobs: Mapping[str, Job]) -> dict[str, Any]:
    """The drawing of each class, for as long as there is room."""
    room, drawings = _MOST_VERTICES, {}
    for name, job in jobs.items():
        if len(job.vertices) <= room and (elapsed := run.measured(name).elapsed):
            drawings[name] = dag.draw(job, run.measured(name), elapsed.vertices)
            room -= len(job.vertices)
    return drawings


def _changes(run: Prediction) -> Iterator[tuple[str, str, str]]:
    """Each value of an imported model that is not the logged run's, as it was and as it is."""
    for name, trust in run.trust.items():
        for variable, (logged, now) in trust.changes.items():
            label = f"{name}.{variable}" if name else variable
            yield label, shown(Fraction(logged)), shown(Fraction(now))


def _boxes(net: Net, mix: Mix | None) -> list[tuple[str, list[str], Any]]:
    """Each box's label, its patterns, and its drawing where there is room for one."""
    members = grouped(sorted(net.nodes, key=lambda node: node.position), lambda node: node.group)
    # The copies of a class are alike, so the first stands for all.
    owners = ((label, *label.partition(": ")[0].rpartition(" ")[::2]) for label in members)
    labels = [
        label
        for label, name, number in owners
        if not (mix and name in mix.jobs and number.isdigit() and number != "1")
    ]
    drawer, room, boxes = Drawer(net), _MOST_NODES, []
    for label in labels[:_MOST_VERTICES]:
        nodes = members[label]
        patterns = {node.trace.pattern for node in nodes if node.trace}
        fits = len(nodes) <= min(room, _MOST_IN_A_BOX)
        fits = fits and drawer.extent(nodes) <= _MOST_WITH_NEIGHBOURS
        room -= len(nodes) if fits else 0
        boxes.append(
            (label, sorted(patterns, key=lambda p: int(p[1:])), fits and drawer.draw(nodes))
        )
    return boxes
