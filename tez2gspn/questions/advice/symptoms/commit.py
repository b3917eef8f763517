"""A long time from the last task's end to the job's, in which its output is committed."""

from collections.abc import Iterator

from tez2gspn.questions.advice.case import MUCH, Case, Finding
from tez2gspn.support.figures import spelt


def find(case: Case) -> Iterator[Finding]:
    run = case.run
    if run.is_whole and case.matters(seconds := run.run.seconds - run.last_end, 2 * MUCH):
        text = f"The job ended {spelt(seconds)} after its last task."
        remedy = (
            "Its master moved the output into place, one file at a time. Write fewer files, and "
            "on an object store use a committer that does not rename."
        )
        yield Finding("slow commit", text, remedy, seconds, name="Committing the output")
