"""What worked with release 1.1.0 still works. The tests here pass on that release too.

`1.1/answers.jsonl` has what it answered to each line of `1.1/commands.txt`, and `1.1/old` has files
that it wrote or read. An answer that was wrong is changed in `1.1/corrections.toml`.

The two `version-2` nets are those of models in `cases/cluster`, whose times were worked out without
a net.
"""

import json
import runpy
import tomllib
from contextlib import chdir
from copy import deepcopy
from functools import reduce
from pathlib import Path

import pytest

import tez2gspn

from . import frozen, names
from .frozen import HERE

COMMANDS = frozen.commands()
LINES = (HERE / "1.1" / "answers.jsonl").read_text("utf-8").splitlines()
ANSWERS = {answer.pop("command"): answer for answer in map(json.loads, LINES)}
NAMES = json.loads((HERE / "1.1" / "names.json").read_text())
CORRECTIONS = tomllib.loads((HERE / "1.1" / "corrections.toml").read_text("utf-8"))
for correction in CORRECTIONS.get("correction", ()):
    assert correction["reason"].strip(), "a correction needs a reason"
    frozen.correct(ANSWERS[correction["command"]], correction["path"], correction["value"])


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_gives_the_status_the_answer_and_the_files_that_it_gave(cli, tmp_path, name):
    frozen.lay_out(tmp_path)
    old, outcome = deepcopy(ANSWERS[name]), cli(*COMMANDS[name].split())
    assert outcome.status == old["status"], outcome.err
    assert [file for file in old.pop("files") if not Path(file).is_file()] == []
    new = frozen.answer_of(COMMANDS[name], outcome.status, outcome.out)
    lost = list(frozen.differences(old, new))
    assert not lost, "\n".join([COMMANDS[name], *lost])


@pytest.mark.parametrize("command", NAMES["flags"])
def test_a_command_keeps_its_flags(cli, command):
    assert set(NAMES["flags"][command]) <= set(names.flags(cli(command, "--help").out))


@pytest.mark.parametrize("name", NAMES["signatures"])
def test_a_signature_takes_every_call_that_it_took(name):
    assert name.split(".")[0] in tez2gspn.__all__
    old = NAMES["signatures"][name]
    new = names.parameters(reduce(getattr, name.split("."), tez2gspn))
    assert new["position"][: len(old["position"])] == old["position"]
    every = {*new["position"], *new["keyword"]}
    assert set(old["keyword"]) <= every
    if name not in ("Sizing", "Sweep"):  # each needed a private argument, so no program made one
        added = every - {*old["position"], *old["keyword"]}
        assert [parameter for parameter in added if "=" not in parameter] == []


def test_the_program_runs_and_its_objects_keep_their_attributes(tmp_path):
    frozen.lay_out(tmp_path)
    with chdir(tmp_path):
        objects = runpy.run_path(str(HERE / "program_1_1.py")).values()
    for name, attributes in NAMES["attributes"].items():
        sample = next(one for one in objects if isinstance(one, getattr(tez2gspn, name)))
        assert [attribute for attribute in attributes if not hasattr(sample, attribute)] == [], name


def test_a_net_with_uneven_tasks():
    result = tez2gspn.solve(tez2gspn.read(HERE / "version-2-weights.pnml"))
    assert (result.response_time.mean, result.warnings) == (pytest.approx(30), ())


def test_the_net_of_a_mix():
    result = tez2gspn.solve(tez2gspn.read(HERE / "version-2-mix.pnml"))
    times = {name: job.response_time.mean for name, job in result.jobs.items()}
    assert times == pytest.approx({"long": 70, "short": 33.5})
    assert (list(result.queues), result.makespan.mean, result.warnings) == (["a", "b"], 70, ())


@pytest.mark.parametrize(
    ("values", "seconds"),
    [({}, 28.01), ({"nodes": 3, "data": 2}, 37.63), ({"reuse": 1, "Reducer_3_tasks": 8}, 22.11)],
)
def test_an_imported_model(values, seconds):
    result = tez2gspn.solve(tez2gspn.load(HERE / "imported-2.uml", values))
    assert (result.response_time.mean, result.warnings) == (pytest.approx(seconds, rel=0.015), ())
