"""The pages of `advise` and `compare`."""

from collections.abc import Mapping

import numpy as np

from tez2gspn.report import advice as words
from tez2gspn.report import differences
from tez2gspn.report.advice import Advice
from tez2gspn.report.differences import Comparison
from tez2gspn.report.html import charts, log_charts
from tez2gspn.report.html.frame import page
from tez2gspn.solvers.sim.timeline import Timeline
from tez2gspn.studies.advice.subject import Subject


def advice_page(advice: Advice, timelines: Mapping[str, Timeline]) -> str:
    """`timelines` has a typical run as it is, and one with the advice, by their titles."""
    subject = advice._subject
    troubled = (f.vertices for f in advice.findings if f.kind in ("slow node", "skew", "straggler"))
    names = list(dict.fromkeys(name for some in troubled for name in some[:2]))[:4]
    with charts.style():
        drawn = log_charts.timelines(timelines) if timelines else []
        by_node = [(n, log_charts.times_by_node(run, n)) for run in subject.runs[:1] for n in names]
    given = ", ".join(f"{name} = {value.text}" for name, value in subject.settings.items())
    about = f"From {subject.loaded.path.name}" + (f", with {given}." if given else ".")
    return page(
        "advice.html",
        f"How to speed up {_name(subject)}",
        advice.answer,
        about,
        advice.warnings,
        advice=advice,
        words=words,
        timelines=drawn,
        by_node=by_node,
    )


def differences_page(compared: Comparison) -> str:
    old, new = compared._subjects
    runs = {"Old": old.runs[0], "New": new.runs[0]}
    slow = any(cause.kind == "slow node" for cause in compared.causes)
    name = log_charts.busiest(new.runs[0])[0]
    longest = max(float(np.nanmax(run.vertices[name].work)) for run in runs.values())
    with charts.style():
        drawn = log_charts.timelines({k: log_charts.measured_timeline(r) for k, r in runs.items()})
        by_node = [
            (f"{name}, {k.lower()}", log_charts.times_by_node(r, name, longest))
            for k, r in runs.items()
            if slow
        ]
    names = _name(old), _name(new)
    if names[0] == names[1]:
        names = old.runs[0].run.id, new.runs[0].run.id
    return page(
        "differences.html",
        f"{names[1]} against {names[0]}",
        compared.answer,
        " ".join(
            f"The {side} run is {subject.runs[0].run.id}, from {subject.loaded.path.name}."
            for side, subject in (("old", old), ("new", new))
        ),
        compared.warnings,
        compared=compared,
        words=differences,
        timelines=drawn,
        by_node=by_node,
    )


def _name(subject: Subject) -> str:
    """Its file's name, unless that is one that every model or log has."""
    stem = subject.loaded.path.name.partition(".")[0]
    return subject.job.name if stem in ("", "model", "history", "standard input") else stem
