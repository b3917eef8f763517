"""Attempts that failed and were run again."""

from collections.abc import Iterator

from tez2gspn.history import endings
from tez2gspn.questions.advice import cures
from tez2gspn.questions.advice.case import Case, Finding
from tez2gspn.support.errors import listed
from tez2gspn.support.figures import sentence


def find(case: Case) -> Iterator[Finding]:
    failing = {v.name: v.failure_probability for v in case.job.vertices if v.failure_probability}
    run = case.run.run if case.subject.runs else None
    if not failing or (run and run.status == "FAILED"):  # then they are why it ended
        return
    shares = (f"{100 * share:.2g} % in {name}" for name, share in failing.items())
    found = endings.Diagnosis(f"attempts fail: {listed(shares, 4)}", "their diagnostics say why")
    fault, remedy, _, settings = (run and endings.of_failed_attempts(run)) or found
    seconds, name = case.cost(cures.without_failures(case.job)), "Repeating failed attempts"
    yield Finding(
        "failures", sentence(fault), sentence(remedy), seconds, (*failing,), settings, name
    )
