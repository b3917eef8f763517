"""Draws the pictures of the manual: python docs/draw.py

The patterns' subnets come from real nets. The rest needs Graphviz and Chromium.
"""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import tez2gspn
from tez2gspn.metamodels.application import Vertex
from tez2gspn.metamodels.cluster import Container, Host, Queue
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.scheduling import Preemption, Scheduling
from tez2gspn.metamodels.workload import Closed, Logged
from tez2gspn.report.html.subnet import Drawer
from tez2gspn.support.files import write_whole
from tez2gspn.transforms.to_uml.project import Sketch, project_files

FIGURES = Path(__file__).resolve().parent / "figures"
SG, BC, OO = ({"dataMovementType": kind} for kind in ("ScatterGather", "Broadcast", "OneToOne"))


def net_of(edges, scenario=None, host=None, vertex=None, **options):
    """Every vertex has 8 tasks, on a host of 4 cores."""
    names = sorted({name for ends in edges for name in ends})
    vertices = dict.fromkeys(
        names, ("host", {"parallelism": "8", "hostDemand": "1", **(vertex or {})})
    )
    hosts = {"host": {"resMult": "4", **(host or {})}}
    flows = {tuple(ends): tags for ends, tags in edges.items()}
    with tempfile.TemporaryDirectory() as folder:
        sketch = Sketch("Job", "An example.", [], scenario or {}, hosts, vertices, flows)
        write_whole(project_files(sketch, path := Path(folder, "model.uml")))
        return tez2gspn.transform(tez2gspn.load(path, **options))


def mix_of(queues, **more):
    """Two classes of one user in the queue x, and one with a larger master in y."""

    def job(users, queue, **own):
        parts = {
            "hosts": [Host("host", 12, heartbeat=1)],
            "workload": Closed(users, 60),
            "master_start": 2,
        }
        return tez2gspn.Job("Job", [Vertex("A", 8, 1)], queue=queue, **parts, **own)

    ann = job(2, "x", user="ann")
    classes = {"a": ann, "b": ann, "c": job(1, "y", hold_time=5, master=Container(2))}
    return tez2gspn.transform(Mix(classes, queues, **more))


def examples():
    """For each pattern, a net that uses it, and its nodes in one box of that net."""
    plain = net_of({"AB": BC})
    full = net_of({"AB": BC}, {"hostDemand": "2", "maxTaskParallelism": "3"}, users=5, think=60)
    costly = net_of({"AB": BC | {"hostDemand": "1"}}, host={"cntxtSwT": "1", "memSize": "4096"})
    real = {"containerReuse": "true", "reuseTime": "1", "amStartTime": "2"}
    limited = {"maxConcurrency": "2", "releaseDelay": "1", "failureProbability": "0.1"}
    cluster = net_of({"AB": BC}, real, {"heartbeat": "1"}, limited, with_am=True)
    mix = mix_of([Queue("x", 70, ordering="fair", jobs=2), Queue("y", 30, 50, jobs=1)])
    limited = [Queue("x", 50, master_share=0.3, user_limit_factor=1), Queue("y", 50, jobs=1)]
    yarn = mix_of(limited, scheduling=Scheduling(Preemption()))
    fifo = mix_of([Queue("x", jobs=2), Queue("y", jobs=1)])
    runs = {"a": Logged(0, session="s"), "b": Logged(9, session="s")}
    job = Job("job", [Vertex("A", 2, 1)], hosts=[Host("host", 4)])
    session = tez2gspn.transform(Mix({n: replace(job, workload=w) for n, w in runs.items()}))
    pictures = {
        "P1": (full, "Job"),
        "P2": (net_of({"AC": BC, "BC": BC}), "initial"),
        "P3": (costly, "B"),
        "P4": (net_of({"AB": BC, "BC": BC}), "B"),
        "P5": (net_of({"AC": BC, "BC": BC, "CD": BC, "CE": BC}), "C"),
        "P6": (plain, "end"),
        "P7": (costly, "host"),
        "P8": (plain, "B"),
        "P9": (net_of({"AB": SG}), "B"),
        "P10": (net_of({"AB": OO}), "B"),
        "P11": (cluster, "host"),
        "P12": (cluster, "host"),
        "P13": (cluster, "B"),
        "P14": (cluster, "B"),
        "P15": (mix, "c job"),
        "P16": (mix, "queue x"),
        "P17": (mix, "host"),
        "P18": (fifo, "a 1: host"),
        "P19": (mix, "host"),
        "P20": (fifo, "a 1"),
        "P21": (yarn, "queue x"),
        "P22": (yarn, "user ann in x: host"),
        "P23": (yarn, "host"),
        "P24": (yarn, "a 1: host"),
        "P25": (session, "a job"),
    }
    return {
        pattern: (net, [n for n in net.nodes if (n.trace.pattern, n.trace.group) == (pattern, box)])
        for pattern, (net, box) in pictures.items()
    }


def patterns():
    """Each picture's text, by its file."""
    return {
        FIGURES / f"{pattern}.svg": Drawer(net).draw(nodes, alone=True) + "\n"
        for pattern, (net, nodes) in examples().items()
    }


def screenshot():
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        sample, html = FIGURES.parents[1] / "samples" / "hive-join.uml", Path(folder, "run.html")
        command = sys.executable, "-m", "tez2gspn", sample, "--no-pnml", "--html", html
        subprocess.run(command, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1080, "height": 1420}, offline=True)
        page.goto(html.as_uri())
        page.screenshot(path=FIGURES / "report.png")


if __name__ == "__main__":
    write_whole({path: text.encode() for path, text in patterns().items()})
    for graph in FIGURES.glob("*.dot"):
        subprocess.run(["dot", "-Tsvg", "-o", graph.with_suffix(".svg"), graph], check=True)
    screenshot()
