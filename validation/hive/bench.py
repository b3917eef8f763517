"""Runs plans of Hive queries on a scale model of a YARN cluster, and keeps their logs."""

import argparse
import signal
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from hive import Bench, BenchError, plan
from hive.workshop import QUERY_DATA


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder for libraries, classes and data")
    parser.add_argument("plans", nargs="+", help="TOML files, or names from the folder plans")
    parser.add_argument("--out", type=Path, required=True, help="the folder to add the runs to")
    parser.add_argument("--untimed", action="store_true", help="run without the governor")
    parser.add_argument(
        "--query-data",
        choices=QUERY_DATA,
        default="needed",
        help="how much to keep of Hive's own record of each query",
    )
    options = parser.parse_args()
    try:
        plans = [plan.read(name) for name in options.plans]
    except (OSError, TypeError, ValueError) as fault:
        parser.error(f"cannot use the plan: {fault}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        bench = Bench(options.work, options.out, not options.untimed, options.query_data)
        for settings in plans:
            plan.run(bench, settings)
    except BenchError as fault:
        sys.exit(str(fault))
    except KeyboardInterrupt:
        sys.exit("Stopped. The runs that had ended are kept.")


if __name__ == "__main__":
    main()
