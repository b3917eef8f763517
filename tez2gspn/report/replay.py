"""The document of a replay: how it compares with the logs, by queue and by hour."""

import math
from collections.abc import Sequence
from statistics import fmean, quantiles

from tez2gspn.questions.prediction import Prediction
from tez2gspn.questions.replay import Replayed, monthly_cost, replayed
from tez2gspn.report import wording
from tez2gspn.report.document import Block, Document, Section, Table, Text
from tez2gspn.solvers.result import Result
from tez2gspn.support.figures import PERCENT, counted, priced, time_unit
from tez2gspn.support.tables import grouped

_MOST_ROWS, _FURTHEST = 24, 10


def document(run: Prediction, with_notes: bool = True) -> Document:
    closing = [Text(note, "note") for note in run.notes if with_notes]
    closing.append(Text(wording.method(run), "aside"))
    if run.net_file:
        closing.append(Text(f"Wrote {run.net_file}.", "aside"))
    sections = [Section(lead(run)), by_queue(run), by_hour(run), Section(closing)]
    return Document(answer(run), sections, warnings=run.result.warnings)


def runs_of(run: Prediction) -> list[Replayed]:
    assert run.mix
    return replayed(run.mix, run.result, run.unchanged)


def answer(run: Prediction) -> str:
    *logged, before, now = _means(runs_of(run))
    old, new, *in_logs = map(time_unit(before).plain, (before, now, *logged))
    by = change(before, now)
    if in_logs:
        effect = f"With your values, a run takes {new} on average, against {old} without ({by})."
        return f"{effect} In the logs it took {in_logs[0]}."
    return f"Replayed, a run takes {new} on average, against {old} in the logs ({by})."


def lead(run: Prediction) -> list[Block]:
    assert run.mix
    assert run.result.makespan
    span, (host,) = run.result.makespan.mean, run.result.hosts.values()
    held = PERCENT.whole((host.memory or host.utilization).mean)
    lines = [
        f"{wording.size_of(run.mix)}.",
        f"They use {held} of its memory, over {time_unit(span).plain(span)}.",
    ]
    if run.price is not None:
        month = priced(monthly_cost(run.mix, run.price), run.price)
        lines.append(f"A month of these nodes costs {month}.")
    verdicts = {name: wording.verdict(run, name) for name in run.result.jobs}
    lines += [f"In {name}, the deadline of {said}." for name, said in verdicts.items() if said]
    return [Text(" ".join(lines))]


def by_queue(run: Prediction) -> Section:
    groups = grouped(runs_of(run), lambda each: each.queue)
    sides = _sides(runs_of(run))
    headings = "Queue", "Runs", *sides, "Change", *(f"{side} p95" for side in sides[-2:])
    rows = [[name, *_cells(some), *_tails(run, name, some)] for name, some in groups.items()]
    return Section([Table(headings, rows)], "By queue", "Times are from submission.")


def by_hour(run: Prediction) -> Section:
    runs = runs_of(run)
    hours = math.floor(runs[-1].submitted / 3600 / _MOST_ROWS) + 1
    groups = grouped(runs, lambda each: int(each.submitted / 3600 / hours) * hours)
    rows = [[f"{hour} to {hour + hours}", *_cells(some)] for hour, some in groups.items()]
    table = Table(("Hours after the first run", "Runs", *_sides(runs), "Change"), rows, wraps=True)
    about = "By the time of submission."
    return Section([table] if len(groups) > 1 else [], "By hour", about)


def furthest(run: Prediction) -> Section:
    runs = sorted(runs_of(run), key=lambda each: -abs(each.predicted - _times(each)[-2]))
    runs = runs[:_FURTHEST]
    rows = [(each.dag, *_cells([each])[1:], each.queue) for each in runs]
    headings = "Run", *_sides(runs), "Change", "Queue"
    table = Table(headings, rows, (0, len(headings) - 1), wraps=True)
    about = "On a busy cluster, a small shift can change one run's time a great deal."
    return Section([table], f"The {counted(len(runs), 'run')} that differ most", about)


def change(old: float, new: float) -> str:
    return f"{round(100 * (new / old - 1)):+,} %" if old else ""


def _sides(runs: Sequence[Replayed]) -> tuple[str, ...]:
    return ("Logged", "Replayed", "What if")[: len(_times(runs[0]))]


def _times(run: Replayed) -> list[float]:
    """A change is from the last but one to the last."""
    return [time for time in (run.measured, run.unchanged, run.predicted) if time is not None]


def _means(runs: Sequence[Replayed]) -> list[float]:
    return [fmean(side) for side in zip(*map(_times, runs), strict=True)]


def _cells(runs: Sequence[Replayed]) -> list[str]:
    times = _means(runs)
    return [f"{len(runs):,}", *map(time_unit(times[0]).plain, times), change(*times[-2:])]


def _tails(run: Prediction, queue: str, runs: Sequence[Replayed]) -> list[str]:
    """A simulated one is over all rounds, and so above that of the runs' means."""
    logged = [each.measured for each in runs]
    before = quantiles(logged, n=20, method="inclusive")[-1] if logged[1:] else logged[0]
    unit, tails = time_unit(before), [before, _p95(run.result, queue)]
    if run.unchanged:
        tails[0] = _p95(run.unchanged, queue)
    return ["" if tail is None else unit.plain(tail) for tail in tails]


def _p95(result: Result, queue: str) -> float | None:
    return result.jobs[queue].response_time.p95 if queue in result.jobs else None
