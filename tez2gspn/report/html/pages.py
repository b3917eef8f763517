"""What goes on each page, and what is left out of a large one."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from tez2gspn.metamodels.distributions import INSTANT, describe
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Net
from tez2gspn.report import figures, wording
from tez2gspn.report.html import charts, dag, run_charts, study_charts
from tez2gspn.report.html.rendering import render
from tez2gspn.report.html.subnet import Drawer
from tez2gspn.report.run import Run
from tez2gspn.report.sizing import Sized
from tez2gspn.report.sweep import Swept
from tez2gspn.solvers.engines import Problem, solve
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.sim import timeline
from tez2gspn.studies.axes import spelt
from tez2gspn.support.errors import Tez2GspnError
from tez2gspn.support.files import SIGNATURE
from tez2gspn.transforms.to_net.assembly import to_net

_MOST_VERTICES = 1_000  # in the DAG and the tables
_MOST_ROWS = 40  # of the timeline
_MOST_HOSTS = 5
_MOST_NODES, _MOST_IN_A_BOX = 3_000, 120
_MOST_POINTS = 2_000


def run_page(run: Run, options: Options) -> str:
    with charts.style():
        return _page("run.html", run.job, **_of_run(run, options))


def sizing_page(sized: Sized) -> str:
    assert sized.run.job
    deadline = sized.sizing.deadline
    # The run's own verdict is on the mean.
    job = replace(sized.run.job, deadline=None if deadline.percentile else deadline.seconds)
    run = replace(sized.run, subject=job, net=_net_of(job, sized.study.unfold))
    with charts.style():
        parts = _of_run(run, sized.study.options)
        return _page(
            "sizing.html",
            job,
            sized=sized,
            searches=[study_charts.search(sized, close_up) for close_up in (False, True)],
            **parts,
        )


def sweep_page(swept: Swept) -> str:
    assert swept.best
    is_grid = sum(len(axis.values) > 1 for axis in swept.study.axes) > 1
    has_cost = "core_seconds" in swept.best.figures
    with charts.style():
        return _page(
            "sweep.html",
            swept.job,
            swept=swept,
            options=swept.study.options,
            grid=swept.table(_MOST_POINTS),
            times=study_charts.curves(swept, "response_time"),
            costs=has_cost and study_charts.curves(swept, "core_seconds"),
            heat_map=is_grid and study_charts.heat_map(swept),
        )


def _page(template: str, job: Job | None, **parts: Any) -> str:
    tools = {"figures": figures, "wording": wording, "spelt": spelt, "describe": describe}
    signature = f"{SIGNATURE} {version('tez2gspn')}"
    known = {"job": job, "signature": signature, "INSTANT": INSTANT, "most": _MOST_VERTICES}
    return render(template, **known, **tools, **parts) + "\n"


def _of_run(run: Run, options: Options) -> dict[str, Any]:
    job, result = run.job, run.result
    assert job
    alone = replace(job, workload=None)
    net = _net_of(alone) if job.workload else run.net or _net_of(alone)
    small = sum(v.tasks for v in job.vertices) <= timeline.MOST_TASKS
    typical = timeline.typical_run(net, options) if net and small else None
    histogram = result._histogram
    if result.engine == "exact":
        with suppress(Tez2GspnError):
            histogram = solve(Problem(job), "sim", replace(options, max_seconds=5))._histogram
    waves = result if result.engine == "fluid" else solve(Problem(alone), "fluid", options)
    varies = histogram and histogram.percentile(99) > histogram.percentile(1)
    rows, lines = (wording.weightiest(result, most) for most in (_MOST_ROWS, len(charts.SERIES)))
    hosts = [host for host in job.hosts if any(v.host == host for v in job.vertices)]
    return {
        "run": run,
        "result": result,
        "options": options,
        "dag": len(job.vertices) <= _MOST_VERTICES and dag.draw(job, result),
        "rows": len(rows),
        "timeline": typical and run_charts.timeline(typical, rows, result.critical_path),
        "cores": [run_charts.cores(typical, job, host) for host in hosts[:_MOST_HOSTS]]
        if typical
        else [],
        "distribution": histogram and varies and run_charts.distribution(histogram, job.deadline),
        "staircase": run_charts.staircase(waves, lines),
        "boxes": _boxes(run.net) if run.net else [],
    }


def _net_of(job: Job, unfold: bool = False) -> Net | None:
    """The fluid engine solves jobs whose net would be too large."""
    try:
        return to_net(job, unfold)
    except Tez2GspnError:
        return None


def _boxes(net: Net) -> list[tuple[str, list[str], Any]]:
    """Each box's label, its patterns, and its drawing where there is room for one."""
    members = defaultdict(list)
    for node in sorted(net.nodes, key=lambda node: node.position):
        members[node.group].append(node)
    drawer, room, boxes = Drawer(net), _MOST_NODES, []
    for label, nodes in list(members.items())[:_MOST_VERTICES]:
        patterns = {node.trace.pattern for node in nodes if node.trace}
        fits = len(nodes) <= min(room, _MOST_IN_A_BOX)
        room -= len(nodes) * fits
        boxes.append(
            (label, sorted(patterns, key=lambda p: int(p[1:])), fits and drawer.draw(nodes))
        )
    return boxes
