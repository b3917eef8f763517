import pytest
from scheduled import logged

from tez2gspn.history.importing import import_logs
from tez2gspn.loading.logs import member_of
from tez2gspn.profiles.vsl import variables
from tez2gspn.questions.advice.subject import Subject
from tez2gspn.solvers.options import Options
from tez2gspn.transforms.from_uml.to_job import Overrides


@pytest.fixture
def subject_of(save):
    """From a log or a made-up Hive job, to try one rule without the whole search."""

    def subject(log, values=None, **cluster):
        if isinstance(log, dict):
            log = save(logged(log, **{"hive": True} | cluster)[0], "q.txt")
        member = member_of(log, import_logs([log], (), partial=True))
        return Subject(member, variables.given(values or {}), Overrides(), Options(runs=16))

    return subject
