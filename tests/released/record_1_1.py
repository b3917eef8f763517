"""Records `1.1/answers.jsonl` and `1.1/names.json`. Only the code of release 1.1.0 may run this.

With that code on the path: `python -m tests.released.record_1_1 [COMMAND NAME...]`. Each command
runs under many seeds, so that even a number that is printed without an interval gets one.
"""

import inspect
import json
import re
import statistics
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from click.testing import CliRunner

import tez2gspn
from tez2gspn.cli.main import commands

from . import frozen, names

SEEDS = range(101, 117)
WORDS = {"answer", "text", "remedy", "flaw", "action", "reason", "caveat", "objection", "inputs"}
BRIEF = {"variables", "response_time", "jobs", "vertices", "tasks", "end"}


def run(line, seed):
    words = line.split()
    if not re.search("^(check|params|convert)|--engine", line):
        words += ["--seed", str(seed)]
    with TemporaryDirectory() as folder, chdir(folder):
        frozen.lay_out(Path(folder))
        before = set(Path().rglob("*.*"))
        result = CliRunner().invoke(commands, words, catch_exceptions=False)
        files = sorted(str(path) for path in set(Path().rglob("*.*")) - before)
        return frozen.answer_of(line, result.exit_code, result.stdout) | {"files": files}


def merged(values, key="", least=0.0):
    """One frozen value from those of all seeds."""
    first = values[0]
    kind = next((name for name, kind in frozen.TYPES.items() if isinstance(first, kind)), None)
    if kind and key in frozen.FREE | WORDS:
        return kind
    if key == "rejected" and len({str([one["set"] for one in value]) for value in values}) > 1:
        return kind  # chance decided which changes were worth a mention
    if isinstance(first, dict):
        interval = first.get("half_width") or 0
        if key == "probability" and "mean" in first:  # a rare miss may show under no seed here
            interval = max(interval, 0.002)
        return {
            name: merged([value[name] for value in values], name, interval * (name == "mean"))
            for name in first
            if all(name in value for value in values)
        }
    if isinstance(first, list) and len(set(map(len, values))) == 1 and key != "critical_path":
        return [merged(list(column), key) for column in zip(*values, strict=True)]
    if kind == "<number>" and not isinstance(first, bool):
        mean, spread = statistics.fmean(values), 2 * statistics.stdev(values)
        if "half_width" in key:
            return kind
        if least > 1e-9 or spread > 1e-9:
            return f"{mean:.5g} ± {max(spread, least, abs(mean) / 1000):.2g}"
        return first
    if all(value == first for value in values):
        return first
    print(f"  {key} depends on the seed, and is left free")
    return kind


def brief(record):
    kept = {key: value for key, value in record.items() if key in BRIEF}
    for key in kept.keys() & {"jobs", "vertices"}:
        kept[key] = {name: brief(part) for name, part in kept[key].items()}
    return kept


def record_answers(wanted):
    path = frozen.HERE / "1.1" / "answers.jsonl"
    old = map(json.loads, path.read_text("utf-8").splitlines()) if wanted else ()
    answers, lines = {answer["command"]: answer for answer in old}, frozen.commands()
    for name in wanted or lines:
        print(name)
        runs = [run(lines[name], seed) for seed in SEEDS]
        for answer in runs * name.startswith("old-"):
            answer["records"] = [brief(record) for record in answer["records"]]
        answers[name] = {"command": name, **merged(runs)}
    texts = (json.dumps(answers[n], ensure_ascii=False, separators=(",", ":")) for n in lines)
    path.write_text("\n".join(texts) + "\n", "utf-8")


def record_names():
    found = {"signatures": {}, "attributes": {}, "flags": {}}
    for name in tez2gspn.__all__:
        thing = getattr(tez2gspn, name)
        found["signatures"][name] = names.parameters(thing)
        if inspect.isclass(thing):
            every = {*dir(thing), *getattr(thing, "__dataclass_fields__", ())}
            own = sorted(n for n in every if not n.startswith("_") or n == "_repr_html_")
            found["attributes"][name] = own
            for method in own:
                if inspect.isfunction(function := getattr(thing, method, None)):
                    found["signatures"][f"{name}.{method}"] = names.parameters(function)
    for name in commands.list_commands(None):
        found["flags"][name] = names.flags(CliRunner().invoke(commands, [name, "--help"]).stdout)
    parts = (
        f'"{part}": {{\n' + ",\n".join(f' "{k}": {json.dumps(v)}' for k, v in rows.items()) + "\n}"
        for part, rows in found.items()
    )
    (frozen.HERE / "1.1" / "names.json").write_text("{\n" + ",\n".join(parts) + "\n}\n")


if __name__ == "__main__":
    record_names()
    record_answers(sys.argv[1:])
