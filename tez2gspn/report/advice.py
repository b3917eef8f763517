"""Advice on a job: the changes with their worth, and the troubles that its log shows."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from rich.console import RenderableType
from rich.padding import Padding

from tez2gspn.report import figures, records, wording
from tez2gspn.report.notebook import html_table
from tez2gspn.report.run import Run
from tez2gspn.report.tables import line, table
from tez2gspn.solvers import costs
from tez2gspn.solvers.result import Measure, Result
from tez2gspn.studies.advice.changes import Change
from tez2gspn.studies.advice.findings import Finding
from tez2gspn.studies.advice.subject import Subject, seconds_of
from tez2gspn.support.errors import listed, option

_NAMES = {
    "slow node": "A slow node",
    "straggler": "A straggler",
    "one reducer": "Having one reducer",
    "failures": "Repeating failed attempts",
    "spills": "Spilling",
}
_DOUBT = 1.03  # a worse case that is nearer than this is not worth a sentence


@dataclass(frozen=True, repr=False)
class Advice:
    """What to change in a job, best first.

    Each of the `changes` has its `action`, `reason`, `seconds`, `set` (the model's variables) and
    `settings` (the properties). `together` combines the best that need no more nodes, if there
    are several. `rejected` ones were tried, and have an `objection`. `findings` are troubles such
    as skew or a slow node, with the `seconds` that they cost. `measured` is the log's own time.
    """

    changes: tuple[Change, ...]
    together: Change | None
    rejected: tuple[Change, ...]
    findings: tuple[Finding, ...]
    measured: float | None
    warnings: tuple[str, ...]
    _run: Run = field(compare=False)
    _subject: Subject = field(compare=False)

    @property
    def baseline(self) -> Result:
        """The job as it is."""
        return self._run.result

    @property
    def answer(self) -> str:
        before = seconds_of(self.baseline)
        unit, best = figures.time_unit(before), next(iter(self.changes), None)
        worst = next((finding for finding in self.findings if finding.seconds), None)
        if worst and worst.seconds and worst.seconds > (before - best.seconds if best else 0):
            where = f" in {listed(worst.vertices, 2)}" if worst.vertices else ""
            cost, whole = unit.plain(worst.seconds, 2), unit.plain(self.measured or before)
            return f"{_name(worst)}{where} costs about {cost} of the job's {whole}."
        if not best:
            return f"No change is worth making: the job takes about {self._time(before)}."
        return f"{best.action}: {self._time(before)} becomes about {self._time(best.seconds)}."

    def rows(self) -> list[dict[str, Any]]:
        """A row for each change, as `pandas.DataFrame` takes them. Times are seconds."""
        keys = "action", "reason", "saving", "set", "settings"
        rows = []
        for change in self.changes:
            record = self._record(change)
            means = {
                k: record[k].mean for k in ("response_time", "node_hours", "cost") if k in record
            }
            rows.append({key: record[key] for key in keys} | means)
        return rows

    def record(self) -> dict[str, Any]:
        """What `advise --json` prints."""
        record: dict[str, Any] = records.plain(
            {
                "model": str(self._run.path),
                "baseline": records.record(self._run) | self._costs(None),
                "measured": self.measured,
                "changes": [self._record(change) for change in self.changes],
                "together": self._record(self.together) if self.together else None,
                "rejected": [self._record(c) | {"objection": c.objection} for c in self.rejected],
                "findings": [asdict(finding) for finding in self.findings],
                "answer": self.answer,
                "warnings": self.warnings,
            }
        )
        return record

    def _time(self, seconds: float) -> str:
        """A predicted time, without the decimals that the model's error leaves in doubt."""
        unit = figures.time_unit(seconds_of(self.baseline))
        return unit.plain(seconds, 2 if self._subject.origin else 3)

    def _record(self, change: Change) -> dict[str, Any]:
        words = "kind", "flaw", "action", "reason", "caveat", "set", "settings"
        return {key: getattr(change, key) for key in words} | {
            "response_time": change.result.response_time,
            "saving": seconds_of(self.baseline) - change.seconds,
            "at_worst": change.at_worst,
            "tasks": {name: {"old": old, "new": new} for name, (old, new) in change.tasks.items()},
            **self._costs(change),
        }

    def _costs(self, change: Change | None) -> dict[str, Measure]:
        """A host that has no nodes counts as one, so twice its cores count as two."""
        old = self._subject.job
        job, result = (change.job, change.result) if change else (old, self.baseline)
        size = 1.0
        if change and change.kind == "nodes":
            sizes = [
                sum(h.total_cores or 0 for h in j.hosts) / sum(h.paid_nodes for h in j.hosts)
                for j in (old, job)
            ]
            size = sizes[1] / sizes[0]
        prices = {"node_hours": 1.0, "cost": self._run.price}
        found = {k: costs.cost(job, result, size * price) for k, price in prices.items() if price}
        return {key: cost for key, cost in found.items() if cost}

    def __repr__(self) -> str:
        return f"<Advice: {self.answer}>"

    def _repr_html_(self) -> str:
        found = (f"{heading(self, f)}. {f.text} {f.remedy}" for f in self.findings)
        made = (
            f"{number}. {sentences(self, change)} {' '.join(commands(self, change))}"
            for number, change in enumerate(self.changes, 1)
        )
        more = *made, *found, where_the_time_goes(self), " ".join(notes(self))
        return html_table(self.answer, *summary(self), more)


def summary(advice: Advice) -> tuple[list[str], list[list[str]]]:
    """The headings and the rows of a table: the job as it is, each change, and all together."""
    before, own = seconds_of(advice.baseline), advice._costs(None)

    def row(name: str, change: Change | None) -> list[str]:
        spent = advice._costs(change)
        cells = [name, advice._time(change.seconds if change else before)]
        cells.append(f"{100 * (1 - change.seconds / before):.0f} %" if change else "")
        for key, cost in spent.items():
            more = (
                f" ({100 * (cost.mean / own[key].mean - 1):+.0f} %)"
                if change and key != "cost"
                else ""
            )
            cells.append(figures.number(cost.mean, 2) + more)
        return cells

    rows = [row("As it is", None)]
    rows += [row(f"{n}. {change.action}", change) for n, change in enumerate(advice.changes, 1)]
    if advice.together:
        numbers = [
            str(n) for n, c in enumerate(advice.changes, 1) if c.action in advice.together.parts
        ]
        rows.append(row(f"{', '.join(numbers[:-1])} and {numbers[-1]} together", advice.together))
    return ["Change", "Time", "Saves", *("Node-hours", "Cost")[: len(own)]], rows


def sentences(advice: Advice, change: Change) -> str:
    doubt = ""
    if change.at_worst > _DOUBT * change.seconds:
        doubt = f"With a quarter more, it takes {advice._time(change.at_worst)}."
    return " ".join(filter(None, [change.reason, change.caveat, doubt]))


def commands(advice: Advice, change: Change | Finding) -> list[str]:
    """The lines that make it: Hive's SET, a property, and for a model its variables."""
    subject = advice._subject
    lines = [subject.framework.statement.format(*setting) for setting in change.settings.items()]
    if isinstance(change, Change) and change.set and not subject.runs:
        lines.append(f"In the model: {option('values', dict(change.set))}")
    return lines


def heading(advice: Advice, finding: Finding) -> str:
    unit = figures.time_unit(seconds_of(advice.baseline))
    name = _name(finding)
    if finding.seconds is None:
        return f"{name}, at a cost that the log does not show"
    return f"{name}, which costs about {unit.plain(round(finding.seconds, 3), 2)}"


def _name(finding: Finding) -> str:
    return _NAMES.get(finding.kind, finding.kind[0].upper() + finding.kind[1:])


def rejections(advice: Advice) -> list[str]:
    own = advice._costs(None)
    texts = []
    for change in advice.rejected:
        figure = advice._time(change.seconds)
        if change.kind == "nodes" and own:
            ratio = advice._costs(change)["node_hours"].mean / own["node_hours"].mean
            figure += f", node-hours {100 * (ratio - 1):+.0f} %"
        texts.append(f"{change.action} ({figure}): {change.objection}.")
    return texts


def notes(advice: Advice) -> list[str]:
    if not advice.measured:
        return advice._run.notes
    took = figures.time_unit(seconds_of(advice.baseline)).plain(advice.measured)
    logged = f"run took {took}"
    if len(advice._subject.runs) > 1:
        logged = f"runs that are like the first took {took} on average"
    return [f"The logged {logged}, and the other times are predicted.", *advice._run.notes]


def where_the_time_goes(advice: Advice) -> str:
    parts = wording.parts_of_time(advice._run, most=3)
    return (
        "Where the time goes: "
        + ", ".join(f"{figures.PERCENT.whole(part.share)} {part.name}" for part in parts)
        + "."
    )


def report(advice: Advice) -> Iterator[RenderableType]:
    def block(title: str, text: str, lines: list[str]) -> Iterator[RenderableType]:
        yield line()
        yield line(title, "bold")
        yield Padding.indent(line(text), 3)
        yield from (line(f"   {one}", "cyan") for one in lines)

    yield line(advice.answer, "bold")
    yield line(where_the_time_goes(advice))
    if advice.changes:
        yield line()
        yield table(*summary(advice))
    for number, change in enumerate(advice.changes, 1):
        title = f"{number}. {change.action}"
        yield from block(title, sentences(advice, change), commands(advice, change))
    for finding in advice.findings:
        text = f"{finding.text} {finding.remedy}"
        yield from block(heading(advice, finding), text, commands(advice, finding))
    if advice.rejected:
        yield line()
        yield line("Tried, and not advised", "bold")
        yield from (Padding.indent(line(text), 3) for text in rejections(advice))
    if remarks := notes(advice):
        yield line()
        yield line(" ".join(remarks), "dim")
