import random
import re
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from drawing import SG, draw, job_of, vertex
from hypothesis import given, settings
from lxml import html
from reference import HOLDING, Simulation, dags
from support import CASES, SAMPLES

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

pytestmark = pytest.mark.slow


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
    nodes = record["net"]["places"] + record["net"]["transitions"]
    assert len(drawn) == 2 * nodes  # in the whole net, and in its parts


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


def smallest_label(page):
    """The font size, in pixels on the screen, of the smallest text in a chart or a DAG."""
    return page.eval_on_selector_all(
        ".chart text, .dag text",
        """all => Math.min(...all.filter(e => e.getClientRects().length).map(e => {
            const {a, b} = e.getScreenCTM();
            return parseFloat(getComputedStyle(e).fontSize) * Math.hypot(a, b);
        }))""",
    )


def test_a_wide_and_deep_dag_fits_both_screens_with_labels_that_can_be_read(cli, save, browser):
    maps, reducers = [f"Map {n}" for n in range(11)], [f"Reducer {n}" for n in range(7)]
    edges = [*pairwise(reducers), *((name, reducers[n // 9]) for n, name in enumerate(maps))]
    vertices = {name: vertex(2, 1) for name in maps + reducers}
    cli(save(draw(vertices, dict.fromkeys(edges, SG))), "--html", "page.html", "--runs", 50)
    for width in (1200, 420):
        page = opened(browser, "page.html", viewport={"width": width, "height": 800})
        boxes = [box.bounding_box() for box in page.locator(".dag:visible .frame").all()]
        assert len(boxes) == 18
        assert all(0 < box["x"] < width - box["width"] for box in boxes)
        assert smallest_label(page) >= 10


def test_a_mixs_page_opens_with_each_classs_time_and_draws_one_copy_of_it(cli, browser):
    models = [CASES / "cluster" / f"{name}.uml" for name in ("etl", "query")]
    settings = "--set", "users=3", "--set", "queue.default.jobs=2", "--deadline", "query=20"
    arguments = *models, "--together", *settings, "--no-pnml", "--runs", 500
    record = cli(*arguments, "--html", "page.html", "--json").record
    page = opened(browser, "page.html", viewport={"width": 420, "height": 800})
    assert page.title() == "How etl and query share the cluster"
    answer = page.inner_text(".answer")
    for name, job in record["jobs"].items():
        (said,) = re.findall(rf"about (\d+) s for {name}", answer)
        assert int(said) == pytest.approx(job["response_time"]["mean"], rel=0.05)
    assert answer.endswith("The deadline is missed by query.")
    assert page.get_by_role("img", name="Who uses the cluster").count() == 1
    assert smallest_label(page) >= 10
    assert "subnet of etl 1: Map" in page.content()
    assert "subnet of etl 2" not in page.content()


def test_an_imported_models_page_lists_what_changed_and_shows_spares(cli):
    model = SAMPLES / "imported" / "model.uml"
    logged = cli(model, "--no-pnml", "--json").record["variables"]
    count = next(name for name in logged if name.endswith("_tasks"))
    settings = "--set", "data=2", "--set", "reuse=1", "--set", f"{count}=13"
    cli(model, "--no-pnml", *settings, "--html", "page.html")
    page = html.parse("page.html")
    assert page.findtext(".//title") == "How long imported takes"
    rows = page.xpath("//section[h2='What differs from the logged run']//tr[td]")
    changes = {name.text: (old.text, new.text) for name, old, new in rows}
    assert changes["data"] == ("1", "2")
    assert changes[count] == (str(logged[count]), "13")
    assert "Against real runs" in page.xpath("string(//p[@class='note'])")
    assert "kept for reuse" in page.xpath("//figure/p/span/text()")


def test_a_rate_is_drawn_in_the_unit_that_it_was_typed_in(tmp_path):
    rates, page = {"arrival_rate": "10/h:30/h:10/h"}, tmp_path / "a.html"
    tez2gspn.sweep(SAMPLES / "wordcount.uml", rates, runs=50, html=page)
    labels = html.parse(page).xpath("(//svg[@role='img'])[1]//text/text()")
    assert {"arrival_rate, /h", "30"} <= set(labels)
