import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from drawing import SG, draw, job_of, vertex
from hypothesis import given, settings
from lxml import html
from reference import HOLDING, Simulation, dags
from support import SAMPLES

import tez2gspn
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.sim.timeline import typical_run

NAMES = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=1>',
    "_a $x^$ &amp; {{1}}",
    "汇总 #010101",
]
HOSTILE = draw(
    {name: vertex(6, "gamma(4, $t)") for name in NAMES},
    {(NAMES[0], NAMES[1]): SG, (NAMES[1], NAMES[3]): {}, (NAMES[2], NAMES[3]): SG},
    hosts={"</style><b>h": {"resMult": "$c"}},
    context=["in$c=4", "in$t=3"],
)
COMMANDS = {
    "run": ["run"],
    "sweep": ["sweep", "--vary", "c=0:4", "--vary", "t=1,2"],
    "size": ["size", "--vary", "c=1:30", "--deadline", "25"],
}


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def opened(browser, path, **context):
    page, events = browser.new_page(offline=True, **context), []
    for event in ("request", "console", "dialog", "pageerror"):
        page.on(event, lambda what: events.append(getattr(what, "url", str(what))))
    page.goto(url := Path(path).resolve().as_uri())
    assert events == [url]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return page


@settings(max_examples=40)
@given(dags())
def test_the_timeline_holds_the_task_seconds_of_a_task_by_task_simulation(dag):
    run, reference = typical_run(tez2gspn.transform(job_of(dag.xml())), Options()), Simulation(dag)
    assert run.times[-1] == pytest.approx(float(reference.now))
    for name, phases in run.tasks.items():
        for counts, state in zip(phases.values(), ("released", *HOLDING), strict=True):
            expected = float(reference.seconds[name, state])
            assert counts @ np.diff(run.times) == pytest.approx(expected, abs=1e-3)


def test_the_typical_run_is_near_the_median():
    job = tez2gspn.load(SAMPLES / "wordcount.uml")
    run = typical_run(tez2gspn.transform(job), Options())
    assert run.times[-1] == pytest.approx(tez2gspn.solve(job).response_time.p50, rel=0.1)


@pytest.mark.parametrize("command", COMMANDS)
def test_names_stay_text_and_the_page_works_offline_in_both_themes(cli, save, browser, command):
    assert cli(*COMMANDS[command], save(HOSTILE), "--html", "page.html").status == 0
    inks = set()
    for scheme in ("light", "dark"):
        page = opened(browser, "page.html", color_scheme=scheme)
        assert page.locator("script, img, td b, svg b").count() == 0
        assert all(name in page.inner_text("body") for name in (*NAMES, "</style><b>h"))
        assert page.locator(".chart").count() >= 3
        inks.add(page.eval_on_selector(".chart text", "e => getComputedStyle(e).fill"))
    assert len(inks) == 2
    if command != "sweep":
        assert set(NAMES[2:]) <= set(page.locator(".chart text").all_text_contents())
        assert page.locator(".dag.wide .vertex title").all_text_contents() == [
            NAMES[n] for n in (0, 2, 1, 3)
        ]
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"
    opened(browser, "page.html", viewport={"width": 400, "height": 800})


def test_the_page_has_the_runs_figures_and_every_node_and_is_the_same_each_time(cli):
    arguments = SAMPLES / "hive-join.uml", "-o", "net.pnml", "--html", "page.html"
    time = cli(*arguments).out.split("Response time")[1].split("   p50")[0].strip()
    first = Path("page.html").read_bytes()
    record = cli(*arguments, "--json").record
    assert Path("page.html").read_bytes() == first
    page = html.fromstring(first)
    assert page.xpath("//div[@class='card']/b/text()")[0] == time
    assert (
        page.xpath("//svg[@class='dag wide']/g[@class='vertex critical']/title/text()")
        == record["critical_path"]
    )
    drawn = page.xpath("//svg[@class='net']/g[@class!='port']")
    assert len(drawn) == record["net"]["places"] + record["net"]["transitions"]


@pytest.mark.parametrize(
    "more", [("--engine", "fluid", "--users", 3), ("--engine", "exact"), ("--arrival-rate", 0.01)]
)
def test_every_engine_and_workload_has_a_page_even_with_no_host(cli, save, more):
    assert cli(save(draw({"A": vertex(3, 2)}, hosts={})), "--html", "page.html", *more).status == 0
    assert "Timeline of a typical run" in Path("page.html").read_text(encoding="utf-8")


def test_200_vertices_stay_readable_and_under_3_mb(cli, save, browser):
    rng, names = random.Random(1), [f"Vertex {n}" for n in range(200)]
    vertices = {
        name: vertex(rng.randint(1, 40), f"gamma(16, {rng.randint(1, 9)})") for name in names
    }
    edges = {(names[rng.randrange(n // 2, n - 9)], names[n]): SG for n in [*range(20, 200)] * 2}
    cli(save(draw(vertices, edges, 64)), "--html", "page.html", "--runs", 50)
    assert Path("page.html").stat().st_size < 3e6
    boxes = opened(browser, "page.html").eval_on_selector_all(
        ".dag.wide .name", "all => all.map(e => e.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) == 200
    assert min(box["height"] for box in boxes) >= 9
    assert not [
        (a, b)
        for n, a in enumerate(boxes)
        for b in boxes[:n]
        if a["left"] < b["right"] and b["left"] < a["right"] and abs(a["top"] - b["top"]) < 9
    ]
