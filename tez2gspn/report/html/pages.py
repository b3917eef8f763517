"""What goes on the page of a run, and what is left out of a large one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.report import answers, grids, wording
from tez2gspn.report.html import charts, dag, mix_charts, run_charts
from tez2gspn.report.html.frame import MOST_VERTICES, page
from tez2gspn.report.html.subnet import Drawer
from tez2gspn.report.run import Exhibits, Run
from tez2gspn.solvers.histogram import Histogram
from tez2gspn.solvers.options import Options
from tez2gspn.studies.axes import spelt

_MOST_ROWS = 40  # of the timeline
_MOST_HOSTS = 5
_MOST_NODES, _MOST_IN_A_BOX = 1_200, 60


def run_page(run: Run, exhibits: Exhibits, options: Options) -> str:
    """The page of a job or of a mix."""
    assert run.subject
    about = f"{run.subject.name}: {wording.size_of(run.subject)}. {wording.method(run, False)}"
    notes = *run.notes, *run.result.warnings
    with charts.style():
        parts = of_run(run, exhibits, options)
        return page("run.html", answers.title(run), answers.answer(run), about, notes, **parts)


def of_run(run: Run, exhibits: Exhibits, options: Options) -> dict[str, Any]:
    """What `run.html` needs. Call it inside `charts.style()`."""
    assert run.subject
    subject, net = run.subject, exhibits.net
    own = (
        _of_mix(run, subject, exhibits)
        if isinstance(subject, Mix)
        else _of_job(run, subject, exhibits)
    )
    return own | {
        "run": run,
        "result": run.result,
        "options": options,
        "grids": grids,
        "changes": list(_changes(run)),
        "net": net,
        "boxes": _boxes(net, run.mix) if net else [],
    }


def _of_job(run: Run, job: Job, exhibits: Exhibits) -> dict[str, Any]:
    result, typical, waves = run.result, exhibits.timeline, exhibits.waves
    histogram, verdict = exhibits.histograms.get(""), run.verdict()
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


def _of_mix(run: Run, mix: Mix, exhibits: Exhibits) -> dict[str, Any]:
    varies = any(map(_varies, exhibits.histograms.values()))
    return {
        "dags": _dags(run, mix.jobs),
        "holders": exhibits.timeline and mix_charts.holders(exhibits.timeline, list(mix.jobs)),
        "distribution": varies and mix_charts.distributions(exhibits.histograms),
    }


def _varies(histogram: Histogram) -> bool:
    return histogram.percentile(99) > histogram.percentile(1)


def _dags(run: Run, jobs: Mapping[str, Job]) -> dict[str, Any]:
    """The drawing of each class, for as long as there is room."""
    room, drawings = MOST_VERTICES, {}
    for name, job in jobs.items():
        if len(job.vertices) <= room and (elapsed := run.measured(name).elapsed):
            drawings[name] = dag.draw(job, run.measured(name), elapsed.vertices)
            room -= len(job.vertices)
    return drawings


def _changes(run: Run) -> Iterator[tuple[str, str, str]]:
    """Each value of an imported model that is not the logged run's, as it was and as it is."""
    for name, trust in run.trust.items():
        for variable, (logged, now) in trust.changes.items():
            yield (
                f"{name}.{variable}" if name else variable,
                spelt(Fraction(logged)),
                spelt(Fraction(now)),
            )


def _boxes(net: Net, mix: Mix | None) -> list[tuple[str, list[str], Any]]:
    """Each box's label, its patterns, and its drawing where there is room for one."""
    members = defaultdict(list)
    for node in sorted(net.nodes, key=lambda node: node.position):
        members[node.group].append(node)
    # The copies of a class are alike, so the first stands for all.
    counts = {name: mix.copies(name) for name in mix.jobs} if mix else {}
    copies = tuple(f"{name} {n}: " for name, count in counts.items() for n in range(2, count + 1))
    labels = [label for label in members if not f"{label}: ".startswith(copies)]
    drawer, room, boxes = Drawer(net), _MOST_NODES, []
    for label in labels[:MOST_VERTICES]:
        nodes = members[label]
        patterns = {node.trace.pattern for node in nodes if node.trace}
        fits = len(nodes) <= min(room, _MOST_IN_A_BOX)
        room -= len(nodes) * fits
        boxes.append(
            (label, sorted(patterns, key=lambda p: int(p[1:])), fits and drawer.draw(nodes))
        )
    return boxes
