"""The document of advice: the changes with their worth, and the troubles that a log shows."""

from collections.abc import Sequence

from tez2gspn.questions.advice.answer import Advice
from tez2gspn.questions.advice.case import Finding
from tez2gspn.questions.advice.changes import Change
from tez2gspn.questions.advice.symptoms import ending
from tez2gspn.questions.prediction import title_of
from tez2gspn.report.document import Document, Section, Step, Table, Text
from tez2gspn.solvers.result import seconds_of
from tez2gspn.support import figures
from tez2gspn.support.errors import option
from tez2gspn.support.figures import spelt

_DOUBT = 1.03  # a worse case that is nearer than this is not worth a sentence


def document(advice: Advice, charts: Sequence[Section] = ()) -> Document:
    subject, logs = advice.subject, advice.subject.member.logs
    changes = (
        Step(f"{number}. {c.action}", [_sentences(advice, c)], _commands(advice, c))
        for number, c in enumerate(advice.changes, 1)
    )
    findings = [
        Step(
            _heading(advice, f), [" ".join([f.text, f.remedy, *f.conditions])], _commands(advice, f)
        )
        for f in advice.findings
    ]
    rejected = [Step("Tried, and not advised", _rejections(advice))] if advice.rejected else []
    notes = " ".join(_notes(advice))
    given = ", ".join(f"{name} = {value.text}" for name, value in subject.settings.items())
    sections = [
        Section([_summary(advice), *changes] if advice.changes else [], "What to change"),
        Section(findings, "What costs time"),
    ]
    leads = advice.findings and advice.answer.startswith(advice.findings[0].name)
    return Document(
        advice.answer,
        [
            *(reversed(sections) if leads else sections),
            *charts,
            Section(rejected),
            Section([Text(notes, "aside")] if notes else [], "How far to trust this"),
        ],
        lead=[
            Text(_where_the_time_goes(advice)),
            *([Text(logs.described)] if logs and logs.names else []),
        ],
        title=f"How to speed up {title_of(subject.job)}",
        about=f"From {subject.member.path.name}" + (f", with {given}." if given else "."),
        warnings=advice.warnings,
    )


def _summary(advice: Advice) -> Table:
    """The job as it is, each change, and all together."""
    before, own = seconds_of(advice.baseline), advice.costs(None)

    def row(name: str, change: Change | None) -> list[str]:
        spent = advice.costs(change)
        cells = [name, advice.time(change.seconds if change else before)]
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
    headings = ["Change", "Time", "Saves", *("Node-hours", "Cost")[: len(own)]]
    return Table(headings, rows, wraps=True)


def _sentences(advice: Advice, change: Change) -> str:
    doubt = ""
    if change.at_most > _DOUBT * change.seconds:
        doubt = f"At worst it takes {advice.time(change.at_most)}."
    return " ".join(filter(None, [change.reason, change.caveat, doubt, *change.conditions]))


def _commands(advice: Advice, change: Change | Finding) -> list[str]:
    """The lines that make it: Hive's SET, a property, and for a model its variables."""
    subject = advice.subject
    lines = [subject.framework.statement.format(*setting) for setting in change.settings.items()]
    if isinstance(change, Change) and change.set and not subject.runs:
        lines.append(f"In the model: {option('values', dict(change.set))}")
    return lines


def _heading(advice: Advice, finding: Finding) -> str:
    unit = figures.time_unit(seconds_of(advice.baseline))
    name = finding.name
    if finding.kind in ending.KINDS:
        return name
    if finding.seconds is None:
        return f"{name}, at a cost that the log does not show"
    return f"{name}, which costs about {unit.plain(round(finding.seconds, 3), 2)}"


def _rejections(advice: Advice) -> list[str]:
    own = advice.costs(None)
    texts = []
    for change in advice.rejected:
        figure = advice.time(change.seconds)
        if change.kind == "nodes" and own:
            ratio = advice.costs(change)["node_hours"].mean / own["node_hours"].mean
            figure += f", node-hours {100 * (ratio - 1):+.0f} %"
        texts.append(f"{change.action} ({figure}): {change.objection}.")
    return texts


def _notes(advice: Advice) -> list[str]:
    if not advice.measured:
        return list(advice.notes)
    took = figures.time_unit(seconds_of(advice.baseline)).plain(advice.measured)
    logged = f"run took {took}"
    if len(advice.subject.runs) > 1:
        logged = f"runs that are like the first took {took} on average"
    if (advice.waited or 0) >= 1:
        logged += f" after a wait of {spelt(advice.waited or 0)}"
    return [f"The logged {logged}, and the other times are predicted.", *advice.notes]


def _where_the_time_goes(advice: Advice) -> str:
    parts = advice.run.parts_of_time(most=3)
    return (
        "Where the time goes: "
        + ", ".join(f"{figures.PERCENT.whole(part.share)} {part.name}" for part in parts)
        + "."
    )
