"""Writes the pages of `import`, `advise` and `compare`, after simulating what they draw."""

from dataclasses import replace
from pathlib import Path

from tez2gspn.api.exhibits import exhibits
from tez2gspn.report.advice import Advice
from tez2gspn.report.differences import Comparison
from tez2gspn.report.html.advice_page import advice_page, differences_page
from tez2gspn.report.html.import_page import MOST_DRAWN, import_page
from tez2gspn.report.imports import Import
from tez2gspn.report.run import Run
from tez2gspn.solvers.options import Options, silent
from tez2gspn.support.files import write_whole


def write_import(path: Path, imported: Import, options: Options) -> None:
    options.progress("drawing the page", None)
    runs = (Run(model.path, model.result, model.job) for model in imported.models[:MOST_DRAWN])
    _write(path, import_page(imported, [exhibits(run, _quiet(options)) for run in runs]))


def write_advice(path: Path, advice: Advice, options: Options) -> None:
    options.progress("drawing the page", None)
    runs = {"As it is": advice._run}
    if best := advice.together or next(iter(advice.changes), None):
        title = "With the changes together" if advice.together else "With the first change"
        runs[title] = Run("", best.result, best.job)
    drawn = {title: exhibits(run, _quiet(options)).timeline for title, run in runs.items()}
    _write(path, advice_page(advice, {title: one for title, one in drawn.items() if one}))


def write_comparison(path: Path, compared: Comparison, options: Options) -> None:
    options.progress("drawing the page", None)
    _write(path, differences_page(compared))


def _quiet(options: Options) -> Options:
    return replace(options, progress=silent)


def _write(path: Path, page: str) -> None:
    write_whole({path: page.encode(errors="backslashreplace")})
