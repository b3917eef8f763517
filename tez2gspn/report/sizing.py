"""The document of a sizing."""

import math

from tez2gspn.hadoop.frameworks import FRAMEWORKS
from tez2gspn.questions import costs
from tez2gspn.questions.prediction import path_of
from tez2gspn.questions.sizing.answer import Sizing
from tez2gspn.questions.sizing.trials import Trial
from tez2gspn.questions.study import results_of
from tez2gspn.report import wording
from tez2gspn.report.document import Document, Section, Step, Table, Text
from tez2gspn.support.errors import listed
from tez2gspn.support.figures import PERCENT, counted, number

_RUNNERS_UP = 3


def document(sized: Sizing) -> Document:
    search, result = sized.search, sized.run.result
    lines = [Text(why, "error") for why in (search.neighbour.error if search.neighbour else ())]
    if sized.run.job:
        lines.append(Text(f"Critical path: {path_of(result)}"))
        lines.append(Text(f"A task's time: {wording.split_of_time(result)}"))
    lines += map(Text, wording.outcomes(sized.run))
    if free := [name for name in result.jobs if name not in search.deadlines]:
        lines.append(Text(f"There is no deadline for {listed(free)}."))
    lines += [*(Text(note, "note") for note in sized.notes()), Text(method(sized), "aside")]
    answer = f"{sized.run.path}: {sized.headline}"
    return Document(
        answer,
        [Section([table(sized)]), Section(tuning(sized)), Section(lines)],
        warnings=sized.warnings,
    )


def tuning(sized: Sizing) -> list[Step]:
    if not sized.tuned:
        return []
    change, job = sized.tuned.change, sized.tuned.change.job
    assert job.origin
    lines = [FRAMEWORKS[job.origin.framework].statement.format(*s) for s in change.settings.items()]
    text = " ".join(filter(None, [f"{change.action}.", change.caveat, *change.conditions]))
    return [Step(sized.with_tuning, [text], lines)]


def cost_heading(sized: Sizing) -> str:
    unit = sized.cost_unit
    return f"Cost {unit.name}" if sized.study.price else costs.heading(unit).split()[0]


def table(sized: Sizing) -> Table:
    """Beside the answer stands its neighbour that misses, or in a grid the next cheapest."""
    search, study = sized.search, sized.study
    trials = sorted(filter(None, (search.answer, search.neighbour)), key=lambda t: t.point)
    if sized.is_grid:
        others = [t for t in search.trials if t.meets and t.point != search.answer.point]
        trials += sorted(others, key=lambda t: (t.cost, t.lateness))[:_RUNNERS_UP]
    headings = [*(axis.name for axis in study.axes), "Deadline"]
    for name in study.classes:
        headings.append(name or "Response time")
        if _has_tail(sized, name):
            headings.append(sized.statistic)
    headings += ["Utilization", cost_heading(sized)]
    marked = [n for n, trial in enumerate(trials) if trial is search.answer and trial.meets]
    return Table(headings, [_cells(sized, trial) for trial in trials], (), marked)


def method(sized: Sizing) -> str:
    solved, mapped = len(sized.search.trials), len(sized.search.guesses)
    guessed = f"the fluid engine tried {mapped:,}, and then " if mapped else ""
    noun = "setting" if sized.is_grid else "value"
    text = f"Of {counted(sized.study.size, noun)}, {guessed}"
    text += f"the {sized.study.engine} engine solved {solved:,}."
    if sized.is_grid and not sized.search.is_whole:
        return f"{text} The search was local, and can have missed a setting."
    if sized.is_grid and max(solved, mapped) < sized.study.size:
        return f"{text} The rest cannot run, or a bound rules them out."
    return text


def _has_tail(sized: Sizing, name: str) -> bool:
    return bool(sized.percentile) and name in sized.search.deadlines


def _cells(sized: Sizing, trial: Trial) -> list[str]:
    cells = sized.study.shown(trial.point)
    if not (trial.subject and trial.result):
        return [*cells, "cannot run"]
    cells.append("met" if trial.meets else "missed")
    for name, own in results_of(trial.result).items():
        assert own.response_time
        cells.append(sized.unit.measure(own.response_time))
        cells += [sized.unit.plain(trial.times[name], 4)] if _has_tail(sized, name) else []
    shares = [host.utilization.mean for host in trial.result.hosts.values()]
    cost = number(trial.cost / sized.cost_unit.size) if math.isfinite(trial.cost) else ""
    return [*cells, PERCENT.plain(max(shares)) if shares else "", cost]
