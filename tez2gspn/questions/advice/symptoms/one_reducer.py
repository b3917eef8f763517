"""A Hive reducer of one task, which the plan demands or may demand."""

from collections.abc import Iterator

from tez2gspn.hadoop import laws, properties
from tez2gspn.hadoop.frameworks import HIVE
from tez2gspn.questions.advice import tasks
from tez2gspn.questions.advice.case import MUCH, Case, Finding
from tez2gspn.support.figures import spelt


def find(case: Case) -> Iterator[Finding]:
    subject = case.subject
    if subject.framework is not HIVE:
        return
    for vertex in tasks.longest(subject.result, (v for v in case.job.vertices if v.tasks == 1)):
        own, slots = subject.of_vertex(vertex.name), tasks.slots(case.job, vertex.name)
        if own.reads_table or subject.follows_settings(vertex.name):
            continue
        if not case.matters(vertex.time.mean - subject.by_role(vertex.name).get("fixed", 0), MUCH):
            continue
        seconds = case.cost(subject.job_with({own.tasks: slots}))
        text = f"{vertex.name} runs as one task of {spelt(vertex.time.mean)}."
        remedy = "ORDER BY and an aggregate over all rows demand that; SORT BY does not."
        settings = {}
        if isinstance(own.count, laws.Planned):
            text += " Hive's plan demands that, so no setting gives it more."
            remedy += " A LIMIT makes an ORDER BY cheap."
        else:
            remedy += " If the plan does not, this gives every reducer more tasks."
            settings = {properties.OLD_REDUCES: str(slots)}
        if case.matters(seconds, MUCH):
            name = "Having one reducer"
            yield Finding("one reducer", text, remedy, seconds, (vertex.name,), settings, name)
