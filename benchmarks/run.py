"""Prints the tables of docs/benchmarks.md: python benchmarks/run.py [PART...]"""

import os
import sys

import advice
import commands
import engines
import logs
import mixes
import replay
import survey

PARTS = {
    part.__name__: part
    for part in (
        engines.simulators,
        engines.threads,
        engines.scaling,
        engines.preemption,
        mixes.admitted,
        mixes.users,
        mixes.hive_users,
        mixes.large_cluster,
        replay.replay,
        commands.memory,
        engines.exact,
        engines.fluid,
        commands.start,
        commands.conversion,
        commands.sweep,
        advice.advice,
        advice.large,
        survey.survey,
        logs.logs,
    )
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"{__doc__}\nThe parts are {', '.join(PARTS)}.")
    # An installed package has its bytecode, as the peers do, and a checkout must write its own.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
