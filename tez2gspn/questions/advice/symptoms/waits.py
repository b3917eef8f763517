"""Waits that a model leaves out: for a session, for the master and for containers."""

from collections.abc import Iterator

from tez2gspn.history import waiting
from tez2gspn.questions.advice import cures
from tez2gspn.questions.advice.case import MUCH, Case, Finding
from tez2gspn.solvers.result import seconds_of
from tez2gspn.support.figures import spelt

BEFORE_THE_RUN = SESSION, MASTER = "waiting for a session", "waiting for the master"
_COMPILING = 10  # seconds that are usual


def find(case: Case) -> Iterator[Finding]:
    run = case.run.run
    if (seconds := waiting.for_a_session(run)) > _COMPILING and case.matters(seconds, 2 * MUCH):
        text = f"By the time in its id, Hive had the query {spelt(seconds)} before Tez did."
        remedy = (
            "It was compiled in that time, or waited for a free session or a lock. The PerfLogger "
            "of HiveServer2 tells which. For a pool, raise "
            "hive.server2.tez.sessions.per.default.queue."
        )
        yield Finding(SESSION, text, remedy, seconds, name="The time before the DAG")
    if case.matters(seconds := waiting.for_the_master(run)):
        text = f"YARN started the application's master {spelt(seconds)} late."
        remedy = (
            "A queue starts no master while it is full, or while masters hold its "
            "maximum-am-resource-percent. Have that raised, close idle sessions, or use another "
            "queue. The times here leave the wait out."
        )
        yield Finding(MASTER, text, remedy, seconds)
    predicted = seconds_of(case.subject.as_logged.result)
    if seconds := cures.waited_for_containers(case.run, predicted):
        text = "The run waited for YARN to grant containers, as behind another application."
        remedy = "Use a queue with room, or another hour. The times here leave the wait out."
        yield Finding("waiting for YARN", text, remedy, seconds)
