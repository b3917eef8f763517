"""Clocks and tables."""

import os
import statistics
import subprocess
import sys
import time


def cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def timed(calls, clock=cpu_seconds, repeats=3, pick=statistics.median):
    """Each call's time and its result. They take turns, so they share the machine's mood."""
    seconds, results = {name: [] for name in calls}, {}
    for _ in range(repeats):
        for name, call in calls.items():
            start = clock()
            results[name] = call()
            seconds[name].append(clock() - start)
    return {name: (pick(seconds[name]), results[name]) for name in calls}


def in_a_process(*arguments):
    """Run Python, and return its peak memory in MB.

    A small process stands between, since a child's peak starts at the size of its parent.
    """
    between = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", between, sys.executable, *map(str, arguments)]
    return int(subprocess.run(command, capture_output=True, check=True).stdout) / 1024


def table(title, headings, rows):
    print(f"\n### {title}\n")
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
