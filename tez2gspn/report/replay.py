"""The document of a replay: how it compares with the logs, by queue and by hour."""

import math
from collections.abc import Mapping, Sequence
from statistics import quantiles

from tez2gspn.questions.prediction import Prediction
from tez2gspn.questions.replay import Replayed, means, monthly_cost, replayed
from tez2gspn.report import wording
from tez2gspn.report.document import Block, Document, Section, Table, Text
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
    return replayed(run.mix, run.result)


def answer(run: Prediction) -> str:
    measured, predicted = means(runs_of(run))
    unit = time_unit(measured)
    return (
        f"Replayed, a run takes {unit.plain(predicted)} on average, against "
        f"{unit.plain(measured)} in the logs ({change(measured, predicted)})."
    )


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
    return Section([_table("Queue", groups, tails=True)], "By queue", "Times are from submission.")


def by_hour(run: Prediction) -> Section:
    runs = runs_of(run)
    hours = math.floor(runs[-1].submitted / 3600 / _MOST_ROWS) + 1
    groups = grouped(runs, lambda each: int(each.submitted / 3600 / hours) * hours)
    table = _table("Hour", {f"{hour} to {hour + hours}": some for hour, some in groups.items()})
    about = "By the time of submission, from the first run's."
    return Section([table] if len(groups) > 1 else [], "By hour", about)


def furthest(run: Prediction) -> Section:
    runs = sorted(runs_of(run), key=lambda each: -abs(each.predicted - each.measured))[:_FURTHEST]
    rows = [(each.dag, *_cells([each])[1:], each.queue) for each in runs]
    table = Table(("Run", "Logged", "Replayed", "Change", "Queue"), rows, (0, 4), wraps=True)
    about = "On a busy cluster, a small shift can change one run's time a great deal."
    return Section([table], f"The {counted(len(runs), 'run')} that differ most", about)


def change(old: float, new: float) -> str:
    return f"{round(100 * (new / old - 1)):+,} %" if old else ""


def _table(heading: str, groups: Mapping[str, Sequence[Replayed]], tails: bool = False) -> Table:
    rows = [
        [name, *_cells(some), *(_tails(some) if tails else ())] for name, some in groups.items()
    ]
    more = ("Logged p95", "Replayed p95") if tails else ()
    return Table((heading, "Runs", "Logged", "Replayed", "Change", *more), rows, wraps=not tails)


def _cells(runs: Sequence[Replayed]) -> list[str]:
    times = means(runs)
    return [f"{len(runs):,}", *map(time_unit(times[0]).plain, times), change(*times)]


def _tails(runs: Sequence[Replayed]) -> list[str]:
    sides = [run.measured for run in runs], [run.predicted for run in runs]
    tails = [quantiles(s, n=20, method="inclusive")[-1] if s[1:] else s[0] for s in sides]
    return list(map(time_unit(tails[0]).plain, tails))
