import pytest
from logbook import simple_history

import tez2gspn


@pytest.fixture
def model(tmp_path, save):
    """Imports logs, or made-up runs, and gives a function from values to the job."""

    def imported(*logs, dag=()):
        paths = [
            log if hasattr(log, "exists") else save(simple_history(log), f"log{number}")
            for number, log in enumerate(logs)
        ]
        path = tmp_path / "model.uml"
        (written,) = tez2gspn.import_log(paths, path, dag=dag, force=True, runs=20).models

        def job(with_am=False, cv=None, **values):
            return tez2gspn.load(path, values, with_am=with_am, cv=cv)

        job.notes, job.warnings = " ".join(written.record()["notes"]), " ".join(written.warnings)
        job.text = path.read_text(encoding="utf-8")
        return job

    return imported
