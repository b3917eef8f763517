"""Damaged files end in a result or in our own error. FUZZ_SECONDS=180 runs each for longer."""

import os
import random
import re
import time
from itertools import count

import pytest
from drawing import draw, vertex
from support import ROOT, SAMPLES
from test_net_files import FILES
from test_variations import VARIATIONS

import tez2gspn
from tez2gspn.formats.registry import FORMATS

_WORDS = """
    0 1 2 -1 0.5 1e18 1e-18 1e400 9999999999999999999 nan 1/0 127 20000 1,5 ² ٣ # $ $cores $x
    ( ) () , = { } {1,2} * / - + expr value unit statQ variance determ source calc req ms Hz
    gamma( uniform( normal( triangular( exp( min( floor( closed open population extDelay
    uml:Activity uml:ForkNode uml:Model uml:Comment uml:Action uml:Artifact uml:TaggedValue
    node edge group name href source target represents other kind host a b t t_end p_ini
"""
_FORMS = """
    {}+{} {}*{} {}/{} -{} ({}) ({},{}) (expr={},unit=ms) (value={},statQ={}) gamma({},{})
    normal({},{}) uniform({},{}) triangular({},{},{}) exp({}) min({},{}) ceil({}) closed({},{})
    open({}) open=(arrivalRate={}) (expr={},statQ=variance) (expr={},source=req) {}{} {{{},{}}}
"""
WORDS = [*_WORDS.split(), "", " ", "\n", "x" * 300, "\u202e", "&#10;"]


def damage(text, rng):
    for _ in range(rng.choice([1, 1, 2, 3])):
        pattern = rng.choice(
            [r'(?<==")[^"]*', r"(?<=>)[^<>\n]+(?=<)", r"[\w.$-]+", r"\d+", r"<[^<>]*/>|.+\n"]
        )
        if spots := list(re.finditer(pattern, text)):
            spot = rng.choice(spots)
            new = rng.choice(
                [rng.choice(WORDS), rng.choice(WORDS), rng.choice(spots)[0], spot[0] * 2, ""]
            )
            text = text[: spot.start()] + new + text[spot.end() :]
    return text


def expression(rng, depth=3):
    if not depth or rng.random() < 0.3:
        return rng.choice(WORDS[:19] if rng.random() < 0.8 else WORDS)
    form = rng.choice(_FORMS.split())
    return form.format(*(expression(rng, depth - 1) for _ in range(3)))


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
