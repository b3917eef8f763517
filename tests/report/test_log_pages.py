"""What the pages draw of a logged run."""

import numpy as np
import pytest
from scheduled import logged, tasks

import tez2gspn
from tez2gspn.history.importing import import_logs
from tez2gspn.report.html.log_charts import measured_timeline

JOB = {"Map 1": tasks(12, 10), "<b>Reducer</b>": tasks(4, 5)}


def test_the_measured_timeline_holds_the_seconds_of_the_tasks(save):
    log, seconds = logged(JOB)
    timeline = measured_timeline(import_logs([save(log, "history.txt")]).runs[0])
    own = timeline.tasks["Map 1"]
    spent = {phase: counts @ np.diff(timeline.times) for phase, counts in own.items()}
    assert spent == pytest.approx(
        {"waiting": 40, "preparing": 0, "idle": 0, "working": 120}, abs=0.01
    )
    assert (timeline.times[-1], own["working"].max()) == (seconds, 8)


def test_the_page_of_an_import_has_the_run_beside_its_model(save, tmp_path):
    log, page = save(logged(JOB)[0], "history.txt"), tmp_path / "import.html"
    tez2gspn.import_log(log, tmp_path / "nightly.uml", html=page, runs=48)
    text = page.read_text()
    assert "<title>nightly: the run and its model</title>" in text
    assert "The run took 26 s" in text
    for chart in "Measured", "Predicted, in a typical run", "Tasks left", "Task times of Map 1":
        assert f'aria-label="{chart}' in text
    assert "<b>Reducer" not in text
    assert "planted-secret" not in text
