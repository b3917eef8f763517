"""Damaged files end in a result or in our own error. FUZZ_SECONDS=180 runs each for longer."""

import os
import random
import time
from itertools import count

import pytest
from damage import damage, expression
from drawing import draw, vertex
from net_files import FILES
from support import ROOT, SAMPLES
from variations import VARIATIONS

import tez2gspn
from tez2gspn.formats.registry import FORMATS

pytestmark = pytest.mark.slow


def damaged_model(rng):
    text = rng.choice(sorted(SAMPLES.glob("*.uml"))).read_text(encoding="utf-8")
    varied = rng.choice(list(VARIATIONS.values()))(text)
    return "m.uml", damage(
        varied if isinstance(varied, str) else varied.decode(errors="replace"), rng
    )


def damaged_values(rng):
    def maybe(usual):
        return expression(rng) if rng.random() < 0.15 else usual

    host = {
        "resMult": maybe(4),
        "memSize": maybe(""),
        "speedFactor": maybe(1),
        "cntxtSwT": maybe(0),
    }
    tags = vertex(maybe(3), [maybe("$x"), maybe("")], minSrcFraction=maybe(""), priority=maybe(0))
    scenario = {"respT": maybe(""), "maxTaskParallelism": maybe(0)}
    vertices = {"A": vertex(3, maybe(1)), "B": tags}
    context = [f"in$x={maybe(2)}", f"$cores={maybe(1)}"]
    return "m.uml", draw(vertices, {("A", "B"): None}, {"h": host}, scenario, context, maybe(""))


def damaged_net(rng):
    files = FILES | {"ours.pnml": (ROOT / "tests" / "released" / "version-1.pnml").read_text()}
    name = rng.choice(sorted(files))
    return name, damage(files[name], rng)


def use(path, rng):
    if path.suffix == ".uml":
        job = tez2gspn.load(path, with_am=rng.random() < 0.2)
        net = tez2gspn.transform(job)
        if max(v.tasks for v in job.vertices) < 10_000:
            tez2gspn.solve(job, "fluid")
    else:
        net = tez2gspn.read(path)
    if rng.random() < 0.3:
        tez2gspn.write(net, path.with_name("out"), rng.choice(list(FORMATS)))
    elif rng.random() < 0.5:
        tez2gspn.solve(net, rng.choice(["sim", "exact"]), runs=2, max_seconds=0.05, max_states=500)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("make", [damaged_model, damaged_values, damaged_net])
def test_no_damage_gives_a_traceback(tmp_path, make):
    ends, refused, crashes = time.monotonic() + float(os.environ.get("FUZZ_SECONDS", 0)), 0, {}
    for seed in count():
        if seed >= 250 and time.monotonic() > ends:
            break
        rng = random.Random(seed)
        name, text = make(rng)
        (tmp_path / name).write_text(text, encoding="utf-8")
        try:
            use(tmp_path / name, rng)
        except tez2gspn.Tez2GspnError as error:
            refused += 1
            crashes |= {} if str(error).startswith(str(tmp_path)) else {str(error)[:60]: seed}
        except Exception as error:
            crashes.setdefault(repr(error)[:100], seed)
    print(f"{seed} files, {refused} refused")
    assert not crashes, crashes
    assert 0 < refused < seed
