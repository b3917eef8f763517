"""Troubles that no setting of the model mends. Each has a file in `symptoms`."""

from dataclasses import replace

from tez2gspn.questions.advice.case import Case, Finding
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.questions.advice.symptoms import (
    broadcast,
    cold_session,
    commit,
    ending,
    failures,
    garbage,
    idle_cpu,
    locality,
    lost_work,
    one_reducer,
    shuffle,
    skew,
    slow_node,
    spills,
    splits,
    uber,
    vectorization,
    waits,
)

_OF_A_MODEL = skew, one_reducer, failures
_OF_A_LOG = (
    *(ending, waits, cold_session, splits, commit, lost_work, uber),
    *(slow_node, locality, garbage, spills, broadcast, shuffle, vectorization, idle_cpu),
)


def findings(subject: Subject) -> tuple[Finding, ...]:
    """Why the run did not succeed comes first, and then the dearest."""
    case = Case(subject)
    found = [finding for symptom in _OF_A_MODEL for finding in symptom.find(case)]
    if subject.runs:
        pooled = f" That was in {case.run.run.id}, the first of {len(subject.runs)} runs."
        for finding in (finding for symptom in _OF_A_LOG for finding in symptom.find(case)):
            found.append(replace(finding, text=finding.text + pooled * bool(subject.runs[1:])))
    found.sort(key=lambda finding: (finding.kind not in ending.KINDS, -(finding.seconds or 0)))
    return tuple(
        replace(
            finding,
            name=finding.name or finding.kind[0].upper() + finding.kind[1:],
            conditions=subject.conditions(finding.settings),
        )
        for finding in found
    )
