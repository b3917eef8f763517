"""The title of a run's page, and its answer in a sentence."""

from pathlib import Path

from tez2gspn.report import wording
from tez2gspn.report.figures import PERCENT, time_unit
from tez2gspn.report.run import Run
from tez2gspn.support.errors import listed

_MOST_CLASSES = 4
_OTHER_PARTS = {
    "queueing": "is spent queueing behind other jobs",
    "start-up": "is start-up",
    "waiting": "is spent waiting between vertices",
    "closing": "is spent closing the job",
}


def name_of(run: Run) -> str:
    """What its owner calls a model. An imported one's scenario has only the DAG's id for a name."""
    assert run.subject
    if run.mix:
        *others, last = run.mix.jobs
        return f"{listed(others, _MOST_CLASSES)} and {last}" if others else last
    if not (run.trust and run.path):
        return run.subject.name
    path = Path(run.path).absolute()
    return path.parent.name if path.stem == "model" else path.stem


def title(run: Run) -> str:
    if not run.mix:
        return f"How long {name_of(run)} takes"
    if len(run.mix.jobs) == 1:
        return f"How jobs of {name_of(run)} share the cluster"
    return f"How {name_of(run)} share the cluster"


def answer(run: Run) -> str:
    if run.mix:
        names = list(run.mix.jobs)
        times = [f"{_time(run, name)} for {name}{_slowdown(run, name)}" for name in names]
        late = [name for name in names if (verdict := run.verdict(name)) and not verdict.met]
        met = {None: "", True: " Every deadline is met."}.get(
            run.meets_deadline, f" The deadline is missed by {listed(late)}."
        )
        return f"A job takes {listed(times, _MOST_CLASSES)}.{met}"
    largest = wording.parts_of_time(run)[0]
    what = f"goes to {largest.name}" if largest.is_vertex else _OTHER_PARTS[largest.name]
    text = f"A job takes {_time(run)}, and {PERCENT.whole(largest.share)} of that {what}."
    return f"{text} The deadline of {said}." if (said := wording.verdict(run)) else text


def _time(run: Run, name: str = "") -> str:
    """The response time, to the digits that the simulation and the model's error leave."""
    response = run.measured(name).response_time
    assert response
    unit, noise = time_unit(response.mean), response.half_width / response.mean
    error = max(run.trust[name].error if name in run.trust else 0, noise if noise > 0 else 0)
    return f"about {unit.within(response.mean, error)}" if error else unit.plain(response.mean, 4)


def _slowdown(run: Run, name: str) -> str:
    slowdown = run.result.jobs[name].slowdown
    if not slowdown or slowdown.mean < 1.05:
        return ""
    return f" ({slowdown.mean:,.1f} times as long as alone)"
