"""The document of advice on queues."""

from collections.abc import Mapping
from xml.sax.saxutils import escape

from tez2gspn.questions.advice.queues import WORTH, QueueAdvice, QueueChange
from tez2gspn.report import replay, wording
from tez2gspn.report.document import Document, Section, Step, Table, Text
from tez2gspn.support.errors import listed
from tez2gspn.support.figures import PERCENT, counted, time_unit

_MOST_STEPS, _MOST_NAMES = 3, 4


def document(advice: QueueAdvice) -> Document:
    assert advice.run.mix
    usual, unit = advice.response_time, time_unit(advice.response_time)
    tried = counted(len(advice.changes) + len(advice.rejected), "change")
    answer = f"None of {tried} to the queues shortens the mean run by {PERCENT.whole(WORTH)}."
    if advice.changes:
        best = advice.changes[0]
        answer = (
            f"{best.action}: a run then takes {unit.plain(best.response_time)} on average, "
            f"not {unit.plain(usual)}."
        )
    rows = [
        (c.action, unit.plain(c.response_time), replay.change(usual, c.response_time))
        for c in advice.changes or advice.rejected[:_MOST_STEPS]
    ]
    table = Table(
        ("", "Mean time", "Change"), [("As it is", unit.plain(usual), ""), *rows], wraps=True
    )
    steps = [_step(change) for change in advice.changes[:_MOST_STEPS]]
    method = f"Each of {tried} was tried alone, so their savings do not add up."
    return Document(
        answer,
        [
            Section(steps, "Who gains, and what to set"),
            Section([Text(text, "aside") for text in (method, *advice.run.notes)]),
        ],
        lead=[table, Text(replay.answer(advice.run))],
        title="What to change in the queues",
        about=f"{wording.size_of(advice.run.mix)}.",
        warnings=advice.warnings,
    )


def _step(change: QueueChange) -> Step:
    lines = [
        line
        for name, value in change.settings.items()
        for line in (
            "<property>",
            f"  <name>{escape(name)}</name>",
            f"  <value>{value}</value>",
            "</property>",
        )
    ]
    return Step(change.action, [_who("Queues", change.queues), _who("Users", change.users)], lines)


def _who(kind: str, times: Mapping[str, tuple[float, float]]) -> str:
    moved = [(name, old, new) for name, (old, new) in times.items() if abs(new - old) > WORTH * old]
    moved.sort(key=lambda each: -abs(each[2] - each[1]))
    gain, lose = (
        listed(
            [f"{n} ({replay.change(a, b)})" for n, a, b in moved if (b < a) == gains], _MOST_NAMES
        )
        or "none"
        for gains in (True, False)
    )
    return f"{kind} that gain: {gain}. {kind} that lose: {lose}."
