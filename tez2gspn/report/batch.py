"""The document that closes a batch: one table across its models, and each of their notes once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from tez2gspn.questions.prediction import Prediction
from tez2gspn.report.document import Document, Section, Table, Text
from tez2gspn.support.errors import listed
from tez2gspn.support.figures import counted, number, rate_unit, time_unit

_HEADINGS = "Model", "Response time", "p95", "Throughput", "Cost a job", "Deadline"


@dataclass
class Overview:
    """It keeps only cells, since a batch's nets may not fit in memory together."""

    rows: dict[str, list[list[str]]] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, label: str, run: Prediction) -> None:
        self.rows.setdefault(label, []).extend(_row(label, run, n) for n in run.result.jobs or [""])
        for note in run.notes:
            self.notes[note].append(label)

    def document(self, labels: Sequence[str]) -> Document:
        failed = ["failed", *[""] * (len(_HEADINGS) - 2)]
        rows = [
            row
            for label in dict.fromkeys(labels)
            for row in self.rows.get(label, [[label, *failed]])
        ]
        used = [n for n in range(len(_HEADINGS)) if any(row[n] for row in rows)]
        table = Table([_HEADINGS[n] for n in used], [[row[n] for n in used] for row in rows])
        notes = [
            Text(note if len(some) == len(labels) else f"{listed(some)}: {note}", "note")
            for note, some in self.notes.items()
        ]
        return Document(f"All {counted(len(labels), 'input')}", [Section([table]), Section(notes)])


def _row(label: str, run: Prediction, name: str) -> list[str]:
    own, verdict, cost = run.measured(name), run.verdict(name), run.cost(name)
    time, rate = own.response_time, own.throughput
    assert time
    assert rate
    unit = time_unit(time.mean)
    return [
        f"{label}: {name}" if name else label,
        unit.measure(time, 4),
        unit.plain(time.p95) if time.p95 else "",
        rate_unit(rate.mean).plain(rate.mean),
        number(cost.mean, 3) if cost else "",
        "" if verdict is None else "met" if verdict.met else "missed",
    ]
