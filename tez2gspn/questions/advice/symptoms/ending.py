"""A run that failed, was killed or has not ended."""

from collections.abc import Iterator

from tez2gspn.history import endings
from tez2gspn.questions.advice.case import Case, Finding
from tez2gspn.support.figures import sentence

KINDS = "failed", "unfinished"


def find(case: Case) -> Iterator[Finding]:
    run = case.run.run
    if found := endings.of_ending(run):
        name = (
            f"The run ended as {run.status}" if run.status else "The run has not ended in this log"
        )
        text, remedy = sentence(found.fault), sentence(found.remedy)
        yield Finding(
            KINDS[not run.status], text, remedy, None, found.vertices, found.settings, name
        )
