"""What goes on each page, and what is left out of a large one."""

from collections import defaultdict
from typing import Any

from tez2gspn.metamodels.net import Net
from tez2gspn.report import wording
from tez2gspn.report.html import charts, dag, run_charts
from tez2gspn.report.html.frame import MOST_VERTICES, page
from tez2gspn.report.html.subnet import Drawer
from tez2gspn.report.run import Exhibits, Run
from tez2gspn.solvers.options import Options

_MOST_ROWS = 40  # of the timeline
_MOST_HOSTS = 5
_MOST_NODES, _MOST_IN_A_BOX = 3_000, 120


def run_page(run: Run, exhibits: Exhibits, options: Options) -> str:
    assert run.job
    about = f"{wording.size_of(run.job)}. {wording.method(run, timed=False)}"
    notes = *run.notes, *run.result.warnings
    with charts.style():
        return page("run.html", run.job.name, "", about, notes, **of_run(run, exhibits, options))


def of_run(run: Run, exhibits: Exhibits, options: Options) -> dict[str, Any]:
    """What `run.html` needs. Call it inside `charts.style()`."""
    job, result, typical = run.job, run.result, exhibits.timeline
    assert job
    assert exhibits.waves
    histogram = exhibits.histograms.get("")
    varies = histogram and histogram.percentile(99) > histogram.percentile(1)
    rows, lines = (wording.weightiest(result, most) for most in (_MOST_ROWS, len(charts.SERIES)))
    hosts = [host for host in job.hosts if any(v.host == host for v in job.vertices)]
    return {
        "run": run,
        "job": job,
        "result": result,
        "options": options,
        "dag": len(job.vertices) <= MOST_VERTICES and dag.draw(job, result),
        "rows": len(rows),
        "timeline": typical and run_charts.timeline(typical, rows, result.critical_path),
        "cores": [run_charts.cores(typical, job, host) for host in hosts[:_MOST_HOSTS]]
        if typical
        else [],
        "distribution": histogram and varies and run_charts.distribution(histogram, job.deadline),
        "staircase": run_charts.staircase(exhibits.waves, lines),
        "net": exhibits.net,
        "boxes": _boxes(exhibits.net) if exhibits.net else [],
    }


def _boxes(net: Net) -> list[tuple[str, list[str], Any]]:
    """Each box's label, its patterns, and its drawing where there is room for one."""
    members = defaultdict(list)
    for node in sorted(net.nodes, key=lambda node: node.position):
        members[node.group].append(node)
    drawer, room, boxes = Drawer(net), _MOST_NODES, []
    for label, nodes in list(members.items())[:MOST_VERTICES]:
        patterns = {node.trace.pattern for node in nodes if node.trace}
        fits = len(nodes) <= min(room, _MOST_IN_A_BOX)
        room -= len(nodes) * fits
        boxes.append(
            (label, sorted(patterns, key=lambda p: int(p[1:])), fits and drawer.draw(nodes))
        )
    return boxes
