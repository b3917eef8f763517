"""What worked with release 1.0.0 still works. The tests here pass on that release too.

`answers-1.jsonl` has what it answered to each line of `commands-1.txt`, and `sweep-1.csv` is a
sweep that it began. `papyrus/` is a model of our own in the form in which Papyrus saves one.
"""

import csv
import json
import re
import runpy
import shutil
from pathlib import Path

import pytest

import tez2gspn

from .frozen import FREE, HERE

COMMANDS = (HERE / "commands-1.txt").read_text().splitlines()
ANSWERS = [json.loads(line) for line in (HERE / "answers-1.jsonl").read_text().splitlines()]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    shutil.copytree(HERE / "papyrus", tmp_path, dirs_exist_ok=True)
    for name in ("deadlock.pnml", "version-1.pnml", "sweep-1.csv"):
        shutil.copy(HERE / name, tmp_path)
    shutil.copy(HERE.parents[1] / "samples" / "imported" / "history.txt.gz", tmp_path)
    (tmp_path / "empty.toml").touch()
    monkeypatch.chdir(tmp_path)


def assert_kept(old, new, slack, key=""):
    """Every key is still there. Numbers are equal, or within `slack` where they are simulated."""
    if isinstance(old, dict):
        assert set(old) <= set(new), key
        for name, value in old.items():
            if name == "predicted":  # a better fit may move it, but not away from the real run
                value = old["measured"]
            assert_kept(value, new[name], slack + 2 * (old.get("half_width") or 0), name)
    elif isinstance(old, int | float) and not isinstance(old, bool):
        assert isinstance(new, int | float), key
        assert key in FREE or new == pytest.approx(old, rel=0.15 if slack else 1e-7, abs=slack), key
    elif key in FREE or (slack and key == "critical_path"):
        assert type(new) is type(old), key
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_kept(*pair, slack, key)
    else:
        assert new == old, key


@pytest.mark.parametrize(
    ("line", "answer"), list(zip(COMMANDS, ANSWERS, strict=True)), ids=COMMANDS
)
def test_a_command_line_gives_the_status_the_json_and_the_files_that_it_gave(cli, line, answer):
    outcome = cli(*line.split())
    assert outcome.status == answer["status"], outcome.err
    assert [name for name in answer["files"] if not Path(name).is_file()] == []
    if "--json" in line:
        is_simulated = re.search("--runs|--precision", line) and "--cv 0 " not in line
        assert_kept(answer["records"], outcome.records, 1e-3 if is_simulated else 0)


def test_our_own_net_can_be_saved_back_to_its_file():
    net = tez2gspn.read("version-1.pnml")
    tez2gspn.write(net, "version-1.pnml")
    assert tez2gspn.read("version-1.pnml") == net


def test_the_program_runs():
    assert runpy.run_path(str(HERE / "program_1.py"))["result"].engine == "sim"


def test_its_sweep_is_resumed(cli):
    def rows(path):
        return list(csv.DictReader(Path(path).read_text().splitlines()))

    line = next(line for line in COMMANDS if "--resume" in line)
    assert [record["point"]["cores"] for record in cli(*line.split()).records] == [3, 4]
    assert rows("sweep-1.csv")[:3] == rows(HERE / "sweep-1.csv")
    assert cli(*line.replace("sweep-1", "whole").split()).status == 0
    times = [[row["response_time"] for row in rows(f)] for f in ("sweep-1.csv", "whole.csv")]
    assert times[0] == times[1]


def test_a_model_in_the_form_of_papyrus_is_read_as_it_was_drawn():
    """Its tags have DICE's spellings, and an edge with no tag is one-to-one."""
    job = tez2gspn.load("model.notation", {"from": 0.25, "until": 0.5, "cap": 3})
    assert [(v.name, v.tasks, v.time.mean, v.memory) for v in job.vertices] == [
        ("Parse", 4, 4, 2048),
        ("Codes", 1, 2, 1536),
        ("Filter", 4, 1, 1536),
        ("Total", 2, 5, 4096),
    ]
    assert {e.producer: e.movement.value for e in job.edges} == {
        "Parse": "OneToOne",
        "Filter": "ScatterGather",
        "Codes": "Broadcast",
    }
    total = job.vertex["Total"]
    assert (total.min_fraction, total.max_fraction, job.cap, job.warnings) == (0.25, 0.5, 3, ())


@pytest.mark.parametrize(("cores", "seconds"), [(1, 4 * 4 + 2 + 4 * 1 + 2 * 5), (16, 4 + 1 + 5)])
def test_it_takes_its_work_on_one_core_and_its_longest_path_on_many(cli, cores, seconds):
    record = cli("model.di", "--cv", 0, "--set", f"cores={cores}", "--json").record
    assert record["response_time"]["mean"] == seconds
