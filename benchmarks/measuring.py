"""Clocks and tables."""

import os
import statistics
import subprocess
import sys
import time


def cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def timed(calls, clock=cpu_seconds, repeats=3):
    """Each call's median time and its result. They take turns, so they share the machine's mood."""
    seconds, results = {name: [] for name in calls}, {}
    for _ in range(repeats):
        for name, call in calls.items():
            start = clock()
            results[name] = call()
            seconds[name].append(clock() - start)
    return {name: (statistics.median(seconds[name]), results[name]) for name in calls}


def in_a_process(*arguments):
    """Run Python, and return its peak memory in MB."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise RuntimeError(errors.decode())
    return usage.ru_maxrss / 1024


def table(title, headings, rows):
    print(f"\n### {title}\n")
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
