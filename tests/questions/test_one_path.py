"""Every command and both doors take one path, whatever a model's variables are called."""

import re
import shutil
from pathlib import Path

import pytest
from logbook import run, simple_history
from support import ROOT, SAMPLES

import tez2gspn as tez
from tez2gspn.history.importing import import_logs
from tez2gspn.transforms.from_uml.model import read_model
from tez2gspn.transforms.from_uml.to_job import Overrides, to_job

LOG = SAMPLES / "imported" / "history.txt.gz"
HIVE = ROOT / "validation" / "yarn" / "logs" / "hive" / "nodes-1.txt.gz"
OLD = sorted(p for p in (ROOT / "tests/released/1.1/old").glob("*.uml") if "profile" not in p.name)
FEW = "--runs", 20


@pytest.fixture
def hive(tmp_path):
    return tez.import_log(HIVE, tmp_path / "hive.uml", dag=3, runs=2).models[0].path


def renamed(model, folder):
    """The same model, with every variable that a formula or the origin names called v_NAME."""
    text = model.read_text()
    used = set(re.findall(r"(?<!<context>in)\$(\w+)", text))
    copy = folder / "renamed" / model.name
    copy.parent.mkdir(exist_ok=True)
    copy.write_text(re.sub(r"\$(\w+)", lambda m: f"$v_{m[1]}" if m[1] in used else m[0], text))
    return copy


def told(outcome):
    record = outcome.record
    record = record.get("baseline", {}) | record
    kept = {key: record.get(key) for key in ("response_time", "warnings", "notes", "answer")}
    changes = [(change["action"], change["settings"]) for change in record.get("changes", ())]
    return re.sub(r"v_|renamed/", "", str((kept, changes)))


@pytest.mark.parametrize("command", ["run", "advise"])
def test_renaming_the_variables_changes_no_answer_or_warning(cli, hive, tmp_path, command):
    first = told(cli(command, hive, "--set", "nodes=9", "--json", *FEW))
    assert "times the logged run's" in first
    assert "off on average" in first
    other = renamed(hive, tmp_path)
    assert told(cli(command, other, "--set", "v_nodes=9", "--json", *FEW)) == first


@pytest.mark.parametrize("model", OLD, ids=lambda path: path.stem)
def test_an_older_import_has_its_origin_whatever_its_variables_are_called(model, tmp_path):
    if "Imported from" not in model.read_text():
        pytest.skip("a drawn model")
    ours, theirs = (read_model(path).origin for path in (model, renamed(model, tmp_path)))
    assert ours.has_cluster
    assert theirs.slots == "v_slots"
    for name, own in ours.vertices.items():
        assert own.count.vsl(own) == read_model(model).declared[own.tasks].text
        assert theirs.vertices[name].count == own.count
        assert theirs.vertices[name].fixed == f"v_{own.fixed}"


def test_a_drawn_model_is_not_taken_for_an_import_by_its_names(cli, tmp_path):
    job = tez.Job("j", [tez.Vertex("count", 4, tez.Deterministic(1))], hosts=[tez.Host("h", 4)])
    tez.save(job, model := tmp_path / "m.uml")
    text = model.read_text().replace("$cores", "$slots").replace("expr=1,", "expr=$count_work,")
    model.write_text(text.replace("<context>", "<context>in$count_work=1</context><context>", 1))
    record = cli(model, "--set", "slots=25", "--json").record
    assert record["variables"] == {"slots": 25, "count_tasks": 4, "count_work": 1}
    assert record["warnings"] == record["notes"] == []


def test_an_origin_that_names_a_lost_variable_says_so(cli, hive):
    hive.write_text(hive.read_text().replace('slots="$slots"', 'slots="$gone"'))
    assert "its origin's slots is '$gone', which is not declared" in cli("check", hive).err


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("tez.am.container.reuse.enabled=1", "did you mean reuse?"),
        ("tez.runtime.io.sort.mb=1", "is a property of Hadoop"),
        ("nodez=1", "did you mean nodes?"),
        ("cv=1", "use --cv"),
    ],
)
def test_a_wrong_setting_gets_one_message_from_every_command(cli, hive, setting, words):
    vary = "--vary", "data=1,2"
    commands = [["run"], ["check"], ["convert"], ["advise"], ["sweep", *vary]]
    commands += [["size", *vary, "--deadline", 9], ["run", "--together"]]
    (message,) = {cli(*command, hive, "--set", setting).err for command in commands}
    assert words in message
    assert cli(HIVE, "--dag", 3, "--set", setting).err == message


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("Map_1_fixed", -5, "give 0 or more"),
        ("split_waves", -1, "give more than 0"),
        ("split_max", 0, "give more than 0"),
        ("slots", 0, "give a whole number of at least 1"),
        ("memory_used", -1, "give 0 or more"),  # which no tag needs
    ],
)
def test_an_imported_variable_has_a_range(cli, hive, name, value, remedy):
    outcome = cli(hive, "--set", f"{name}={value}")
    assert (outcome.status, outcome.err) == (1, f"--set: {name} cannot be {value}; {remedy}\n")


@pytest.mark.slow
def test_python_and_the_command_line_write_the_same_page(cli, hive):
    cli(hive, "--set", "nodes=2", "--html", "cli.html", *FEW)
    tez.solve(tez.load(hive, {"nodes": 2}), html="python.html", runs=20)
    assert Path("python.html").read_text() == Path("cli.html").read_text()
    assert "What differs from the logged run" in Path("cli.html").read_text()


def test_a_heavy_task_stays_whole_in_every_command(cli, save):
    tasks = [(0, 1, 3)] * 3 + [(0, 1, 41)]
    log = save(simple_history(run({"V": tasks})), "log")
    asked = "--set", "slots=16", "--json", *FEW
    alone = cli(log, "--set", "V_tasks=16", *asked).record["response_time"]["mean"]
    assert alone > 38
    (point,) = cli("sweep", log, "--vary", "V_tasks=16", *asked).records
    assert point["response_time"]["mean"] == alone
    assert cli("size", log, "--vary", "V_tasks=4:16", "--deadline", 30, *asked).status == 1


def test_a_log_gives_the_job_of_its_written_model_without_xml(hive):
    direct = import_logs([HIVE], ["3"]).model(str(hive))
    assert direct.origin == read_model(hive).origin
    ours, theirs = (to_job(model, {}, Overrides()) for model in (direct, read_model(hive)))
    assert ours.variables == theirs.variables
    assert tez.solve(ours, runs=20) == tez.solve(theirs, runs=20)


def test_a_log_goes_wherever_a_model_does_and_gets_a_net_only_if_asked(cli, tmp_path):
    log = shutil.copy(LOG, tmp_path / "night.txt.gz")
    model = tez.import_log(LOG, tmp_path / "m" / "m.uml", runs=2).models[0].path
    for command in (
        ["run", *FEW],
        ["check"],
        ["sweep", "--vary", "nodes=2", *FEW],
        ["size", "--vary", "nodes=1:4", "--deadline", 25, *FEW],
    ):
        ours, theirs = (cli(*command, path, "--json").record for path in (log, model))
        assert ours.get("response_time") == theirs.get("response_time")
        assert ours["variables"] == theirs["variables"]
    assert not list(tmp_path.glob("*.pnml"))
    assert "Map_2_tasks = 44" in cli("params", log).out
    assert cli(log, "-o", "asked.pnml", *FEW).status == cli("convert", log).status == 0
    assert {path.name for path in tmp_path.glob("*.pnml")} == {"asked.pnml", "night.txt.pnml"}


def test_logs_are_classes_of_a_mix_and_a_folder_of_them_is_a_batch(cli, tmp_path):
    logs = [shutil.copy(LOG, tmp_path / name) for name in ("b.txt.gz", "a.txt.gz")]
    assert list(cli(*logs, "--together", "--json", *FEW).record["jobs"]) == ["b", "a"]
    (tmp_path / "logs").mkdir()
    for log in LOG, SAMPLES / "logs" / "load.txt.gz":
        shutil.copy(log, tmp_path / "logs")
    assert len({record["scenario"] for record in cli("logs", "--json", *FEW).records}) == 2


@pytest.mark.parametrize("rate", ["18/h", "0.3/min", "0.005", "432 / day", "18 jobs/h"])
def test_a_rate_takes_a_unit(cli, rate):
    model = SAMPLES / "wordcount.uml"
    assert tez.load(model, arrival_rate=rate).workload == tez.Open(rate) == tez.Open(0.005)
    mix = tez.load(model, {"arrival-rate": rate}, together=True)
    assert mix.jobs["wordcount"].workload == tez.Open(0.005)


def test_rates_are_varied_and_shown_in_their_unit(cli):
    asked = "sweep", SAMPLES / "wordcount.uml", "--vary", "arrival-rate=18/h:20/h", *FEW
    rates = [3600 * record["point"]["arrival-rate"] for record in cli(*asked, "--json").records]
    assert rates == pytest.approx([18, 19, 20])
    assert " 19/h " in cli(*asked).out
    assert "'3min' is not a rate" in cli(asked[1], "--arrival-rate", "3min").err
