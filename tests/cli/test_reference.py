"""The manual names every command, option, JSON key and public name."""

import re

import click
import pytest
from support import CASES, ROOT, SAMPLES

import tez2gspn
from tez2gspn.cli.main import commands

CONTEXT = click.Context(commands)
COMMANDS = {name: commands.get_command(CONTEXT, name) for name in commands.list_commands(CONTEXT)}


def words_in_code(page):
    text = re.sub("```.*?```", "", (ROOT / "docs" / page).read_text(encoding="utf-8"), flags=re.S)
    return set(re.findall(r"[\w-]+", " ".join(re.findall("`(.*?)`", text))))


def test_every_command_and_option():
    options = [p for c in COMMANDS.values() for p in c.params if isinstance(p, click.Option)]
    flags = {flag for option in options for flag in option.opts}
    assert {*COMMANDS, *flags} - words_in_code("reference.md") == set()


def test_every_public_name():
    assert set(tez2gspn.__all__) - words_in_code("python.md") == set()


@pytest.mark.parametrize("together", [[], ["--together"]])
def test_every_key_of_a_run(cli, together):
    def keys(entry, is_by_name=False):
        for key, value in entry.items() if isinstance(entry, dict) else ():
            yield from [key] * (not is_by_name)
            yield from keys(value, not is_by_name and key in by_name)

    by_name = {"variables", "hosts", "vertices", "jobs", "queues", "outputs"}
    model = CASES / "cluster" / "etl.uml" if together else SAMPLES / "hive-join.uml"
    asked = "--deadline", 99, "--price", 1, "--users", 2, "--runs", 50, "-o", "net.pnml"
    found = set(keys(cli(model, *together, *asked, "--json").record)) - {"mean", "half_width"}
    assert found - words_in_code("reference.md") == set()


def test_help_puts_a_commands_own_options_and_the_common_ones_first(cli):
    flags = re.findall(r"^  (--[\w-]+)", cli("size", "--help").out, re.M)
    assert flags[:6] == ["--vary", "--percentile", "--largest", "--set", "--params", "--deadline"]
    assert flags[-2:] == ["--max-states", "--unfold"]
