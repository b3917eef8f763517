"""Runs an experiment on real YARN, and keeps its logs. See yarn/README.md."""

import argparse
import shutil
import tempfile
from pathlib import Path

from yarn import advice, users, what_ifs
from yarn.cluster import HERE


def parser() -> argparse.ArgumentParser:
    timed = argparse.ArgumentParser(add_help=False)
    timed.add_argument(
        "--scale",
        type=float,
        default=1,
        help="multiplies every sleep, for a trial, whose logs go to yarn/target/trial",
    )
    top = argparse.ArgumentParser(description=__doc__)
    experiments = top.add_subparsers(dest="experiment", required=True)

    def add(name, module, *parents):
        one = experiments.add_parser(name, parents=parents, help=module.__doc__)
        one.set_defaults(run=module.run)
        return one

    add("what-ifs", what_ifs, timed)
    add("users", users, timed).add_argument(
        "--only", dest="names", nargs="+", choices=users.RUNS, help="the runs to make"
    )
    add("advice", advice, timed).add_argument(
        "--changes", type=Path, help="a TOML file of the jobs to run, and what to change in each"
    )
    return top


if __name__ == "__main__":
    options = vars(parser().parse_args())
    logs = HERE / ("logs" if options.get("scale", 1) == 1 else "target/trial")
    scratch = Path(tempfile.mkdtemp(prefix="yarn-")).resolve()
    options.pop("run")(scratch, logs / options.pop("experiment"), **options)
    # After a failure it stays, for YARN's own logs.
    shutil.rmtree(scratch)
