"""The document of advice: the changes with their worth, and the troubles that a log shows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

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
        Section([_summary(advice), *_steps(advice)] if advice.changes else [], "What to change"),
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
            cells.append(figures.number(cost.mean, 2))
            if change and key == "node_hours":
                cells[-1] += f" ({100 * (cost.mean / own[key].mean - 1):+.0f} %)"
        return cells

    rows = [row("As it is", None)]
    rows += [row(f"{n}. {change.action}", change) for n, change in enumerate(advice.changes, 1)]
    if advice.together:
        parts = advice.together.parts
        numbers = [n for n, change in enumerate(advice.changes, 1) if change.action in parts]
        rows.append(row(f"{_joined(numbers)} together", advice.together))
    price = figures.number(advice.run.price or 0)
    headings = ["Change", "Time", "Saves", "Node-hours", f"Cost at {price} each"][: 3 + len(own)]
    return Table(headings, rows, wraps=True)


def _steps(advice: Advice) -> Iterator[Step | Text]:
    """A step for each change. A doubt that several have is said once, after them."""
    doubts = defaultdict(list)
    for number, change in enumerate(advice.changes, 1):
        for doubt in filter(None, (change.caveat, *change.conditions)):
            doubts[doubt].append(number)
    for number, change in enumerate(advice.changes, 1):
        texts = [change.reason, *(doubt for doubt, whose in doubts.items() if whose == [number])]
        if change.at_most > _DOUBT * change.seconds:
            texts.append(f"At worst it takes {advice.time(change.at_most)}.")
        yield Step(f"{number}. {change.action}", [" ".join(texts)], _commands(advice, change))
    for doubt, whose in doubts.items():
        if len(whose) > 1:
            yield Text(f"For {_joined(whose)}: {doubt}")


def _joined(numbers: Sequence[int]) -> str:
    return f"{', '.join(map(str, numbers[:-1]))} and {numbers[-1]}"


def _commands(advice: Advice, change: Change | Finding) -> list[str]:
    """The lines that make it: Hive's SET, a property, and for a model its values."""
    subject = advice.subject
    lines = [subject.framework.statement.format(*setting) for setting in change.settings.items()]
    if isinstance(change, Change) and (change.set or change.tags) and not subject.runs:
        lines.append(f"In the model: {option('values', {**change.set, **change.tags})}")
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
