"""Writes docs/accuracy.md and its plot: python validation/accuracy.py HIVE_LOGS"""

import statistics
import sys
from pathlib import Path

import jinja2
import matplotlib as mpl
import predictions
from dags import GENERAL
from matplotlib.figure import Figure

DOCS = predictions.HERE.parent / "docs"


def percent(share):
    return f"{100 * share:.1f} %"


def figures(points):
    """The count, and the mean absolute, the largest and the mean signed error."""
    errors = [point.error for point in points]
    shares = statistics.fmean(map(abs, errors)), max(map(abs, errors)), statistics.fmean(errors)
    return " | ".join([str(len(points)), *map(percent, shares)])


def plot(panels):
    mpl.rcParams.update({"svg.hashsalt": "tez2gspn", "svg.fonttype": "none", "font.size": 9})
    figure = Figure((10, 3.6), layout="constrained")
    for axes, (title, sets) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        top = 1.08 * max(max(p.measured, p.predicted) for some in sets.values() for p in some)
        axes.fill_between([0, top], [0, 0.9 * top], [0, 1.1 * top], color="0.92", label="± 10 %")
        for (label, some), marker in zip(sets.items(), "o+", strict=False):
            xs, ys = zip(*((p.measured, p.predicted) for p in some), strict=True)
            axes.plot(xs, ys, marker, markersize=4.5, alpha=0.75, label=label)
        axes.set(title=title, xlim=(0, top), ylim=(0, top), aspect=1)
        axes.set(xlabel="measured, s", ylabel="predicted, s")
        axes.legend(frameon=False, loc="upper left")
    figure.savefig(DOCS / "figures" / "accuracy.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"{__doc__}\nHIVE_LOGS is the folder of logs that docs/accuracy.md describes.")
    own, others = predictions.hive(Path(sys.argv[1]))
    sets = {
        "own": own,
        "others": others,
        "exponential": predictions.hive(Path(sys.argv[1]), cv=1)[0],
        "tez": predictions.real_tez(),
        "fluid": predictions.mapreduce("fluid"),
        "simulated": predictions.mapreduce("sim", cv=0.25),
    }
    plot(
        {
            "Hive on Tez": {"the run itself": own, "the mean of other runs": others},
            "Tez, on other slot counts": {f"{len(GENERAL)} DAGs": sets["tez"]},
            "MapReduce": {"fluid": sets["fluid"], "sim --cv 0.25": sets["simulated"]},
        }
    )
    text = (predictions.HERE / "accuracy.md.jinja").read_text(encoding="utf-8")
    page = jinja2.Template(
        text, undefined=jinja2.StrictUndefined, keep_trailing_newline=True
    ).render(
        **sets,
        costs=predictions.departures(),
        worst=max(sets["tez"], key=lambda point: abs(point.error)),
        dags=len(GENERAL),
        figures=figures,
        percent=percent,
    )
    (DOCS / "accuracy.md").write_text(page, encoding="utf-8")
