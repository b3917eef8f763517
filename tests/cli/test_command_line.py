import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from drawing import SG, draw, fixed, vertex
from support import CASES, SAMPLES

GOOD = draw({"A": vertex("$n", fixed(3))}, context=["in$n=10"])


def test_the_net_goes_beside_the_model_and_the_diagram_stands_for_it(cli, save):
    save(GOOD, "a.b.uml")
    got = cli(save("", "a.b.di").name, "--json", "--set", "$n=4").record
    assert (got["model"], got["net"]["file"], got["variables"]) == ("a.b.uml", "a.b.pnml", {"n": 4})
    assert got["response_time"] == {"mean": 3, "half_width": 0, "p50": 3, "p95": 3, "p99": 3}
    assert cli("a.b.uml", "--json").record["warnings"] == []  # it replaces its own file


def test_one_bad_model_does_not_stop_a_folder(cli, save):
    save(GOOD, "in/a/model.uml")
    save("<broken", "in/b/model.uml")
    save(GOOD, "in/c/model.uml")
    save("", "in/Tez.profile.uml")
    outcome = cli("in", "--json", "-o", "out")
    assert outcome.status == 1
    assert ["error" in record for record in outcome.records] == [False, True, False]
    assert sorted(map(str, Path("out").rglob("*.*"))) == ["out/a/model.pnml", "out/c/model.pnml"]


def test_a_command_on_one_model_takes_a_folder_that_holds_one(cli, save):
    save(draw({"A": vertex("$n", fixed(1))}), "project/a/model.uml")
    swept = cli("sweep", "project", "--vary", "n=5", "--json").record
    assert (swept["model"], swept["response_time"]["mean"]) == ("project/a/model.uml", 2)
    save("", "project/b/model.uml")
    assert "also holds project/b/model.uml; name one" in cli("params", "project").err


def test_a_file_that_is_not_ours_is_replaced_only_on_request(cli, save):
    save(GOOD)
    theirs = save("<pnml/>", "model.pnml")
    outcome = cli("model.uml", "--json")
    assert "did not write this file" in outcome.record["warnings"][0]
    assert theirs.read_text() == "<pnml/>"
    assert cli("model.uml", "-o", "model.uml").status == 1
    assert Path("model.uml").read_text() == GOOD
    assert cli("model.uml", "-o", "model.pnml").status == 0
    assert "t_end" in theirs.read_text()


def test_an_unknown_variable_is_an_error_unless_some_model_has_it(cli, save):
    save(GOOD, "a.uml")
    save(GOOD.replace("$n", "$tasks"), "b.uml")
    assert cli("a.uml", "b.uml", "--set", "tasks=2").status == 0
    outcome = cli("a.uml", "b.uml", "--set", "task=2")
    assert (outcome.status, outcome.out) == (1, "")
    assert "did you mean tasks?" in outcome.err


def test_the_template_is_toml_that_runs_once_it_is_filled_in(cli, save):
    save(draw({"A": vertex("$n", "(expr=$t,unit=ms,statQ=determ)")}, context=["in$n=2*4"]))
    template = cli("params", "model.uml").out
    assert tomllib.loads(template) == {"n": "2*4", "t": ""}
    assert "# hostDemand of A, in ms" in template
    save(template.replace('t = ""', "t = 500"), "model.params.toml")
    assert cli("model.uml", "--json").record["response_time"]["mean"] == 1


@pytest.mark.parametrize(
    "arguments",
    ["--cv -1", "--cv nan", "--runs 0", "--precision 0", "--set n", "--think 5kg", "--users 0",
     "--users 2 --arrival-rate 1", "--threads 0", "-o x --no-pnml", "--engine magic", "--what"],
)  # fmt: skip
def test_wrong_usage_exits_with_2(cli, save, arguments):
    assert cli(save(GOOD), *arguments.split()).status == 2


def test_a_mistyped_command_is_named(cli):
    assert "did you mean check?" in cli("chek", "model.uml").err


def test_the_report_fits_a_screen_and_marks_the_critical_path(cli):
    lines = cli(CASES / "bench-large.uml", "--no-pnml", "--runs", 30).out.splitlines()
    assert len(lines) <= 32
    assert max(map(len, lines[1:])) <= 100
    assert any(line.startswith("* Stage1 ") for line in lines)
    assert sum("--cv" in line for line in lines) == 1
    assert "--cv" not in cli(SAMPLES / "hive-join.uml", "--no-pnml").out


def test_a_name_stays_text_in_the_terminal(cli, save):
    name = "[bold]x[/]\u009b31m"
    outcome = cli(save(draw({name: vertex(1, 1), "B": vertex(1, 1)}, {(name, "B"): SG})))
    assert r"[bold]x[/]\x9b31m" in outcome.out
    assert not {"\x1b", "\x9b"} & set(outcome.out + outcome.err)


@pytest.mark.parametrize("arguments", [["--help"], ["check", "M"], ["params", "M"]])
def test_light_commands_do_not_import_numba(arguments):
    words = [str(SAMPLES / "wordcount.uml") if word == "M" else word for word in arguments]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tez2gspn", *words],
        capture_output=True,
        text=True,
        check=True,
    )
    assert " click" in done.stderr
    assert not {"numba", "numpy", "scipy"} & set(done.stderr.split())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.slow
def test_long_work_shows_progress_on_a_terminal_only():
    command = [sys.executable, "-m", "tez2gspn", CASES / "bench-large.uml", "--no-pnml"]
    command += ["--precision", "1e-6", "--max-seconds", "0.8"]
    ours, theirs = os.openpty()
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ):
        shown = b""
        while b"warning" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"simulating" in shown
    assert b"simulating" not in subprocess.run(command, capture_output=True, check=True).stderr
