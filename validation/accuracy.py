"""Writes docs/accuracy.md, its plot, and the errors that reports quote.

    python validation/accuracy.py FOLDER

FOLDER holds the logs of CS838, as docs/accuracy.md describes.
"""

import json
import statistics
import sys
from pathlib import Path

import jinja2
import matplotlib as mpl
import predictions
from dags import GENERAL
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter
from predictions import mean_error
from sets import catalogue, hive, local, tpch
from yarn import advice_table

from tez2gspn.loading import trust

DOCS = predictions.HERE.parent / "docs"


def percent(share):
    return f"{100 * share:.1f} %"


def bias(points):
    return statistics.fmean(point.error for point in points)


def figures(points):
    """The count, and the mean absolute, the largest and the mean signed error."""
    shares = mean_error(points), max(abs(point.error) for point in points), bias(points)
    return " | ".join([str(len(points)), *map(percent, shares)])


def plot(panels):
    mpl.rcParams.update({"svg.hashsalt": "tez2gspn", "svg.fonttype": "none", "font.size": 9})
    figure = Figure((10, 3.6), layout="constrained")
    for axes, (title, sets) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        times = [time for some in sets.values() for p in some for time in (p.measured, p.predicted)]
        ends = 0.8 * min(times), 1.25 * max(times)
        band = [[part * end for end in ends] for part in (0.9, 1.1)]
        axes.fill_between(ends, *band, color="0.92", label="± 10 %")
        for (label, some), marker in zip(sets.items(), "o+x^", strict=False):
            xs, ys = zip(*((p.measured, p.predicted) for p in some), strict=True)
            axes.loglog(xs, ys, marker, markersize=4.5, alpha=0.75, label=label)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_ticks([2, 5, 10, 20, 30, 50, 100, 200, 500])
            axis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        axes.set(title=title, xlim=ends, ylim=ends, aspect=1)
        axes.set(xlabel="measured, s", ylabel="predicted, s")
        axes.legend(frameon=False, loc="upper left")
    figure.savefig(DOCS / "figures" / "accuracy.svg", metadata={"Date": None, "Creator": None})


def write_errors(sets):
    errors = {
        name: {
            "error": round(mean_error(points), 6),
            "factor": max(point.factor for point in points),
        }
        for name, points in sets.items()
    }
    trust.FIGURES.write_text(json.dumps(errors, indent=2) + "\n", encoding="utf-8")


def write_page(sets, folder):
    text = (predictions.HERE / "accuracy.md.jinja").read_text(encoding="utf-8")
    template = jinja2.Template(text, undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    page = template.render(
        **sets,
        noise=tpch.noise(tpch.HELD_OUT),
        applied=tpch.advice_loop(),
        repeats=hive.repeats(folder / "hive-logs"),
        exponential=hive.repeats(folder / "hive-logs", cv=1).own,
        costs=local.departures(),
        advice=advice_table.section(),
        dags=len(GENERAL),
        precision=predictions.PRECISION,
        figures=figures,
        percent=percent,
        bias=bias,
        mean_error=mean_error,
    )
    (DOCS / "accuracy.md").write_text(page, encoding="utf-8")


def main(folder):
    sets = {name: measure() for name, measure in catalogue.IN_THE_REPOSITORY.items()}
    sets |= {name: measure(folder / at) for name, (at, measure) in catalogue.FROM_ELSEWHERE.items()}
    write_errors(sets)
    write_page(sets, folder)
    plot(
        {
            "Hive on TPC-H data, held out": {kind: sets[f"tpch_{kind}"] for kind in tpch.KINDS},
            "Real clusters": {
                "Tez, another run": sets["hive_others"],
                "Tez, reuse on or off": sets["hive_reuse"],
                "long MapReduce, reducers": sets["long_reducers"],
                "short MapReduce, reducers": sets["short_reducers"],
            },
            "Several jobs of sleeping tasks": {
                "two at once": sets["together"],
                "users, each job": sets["users_replayed"],
                "users, each kind": sets["users_thinking"],
            },
        }
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
