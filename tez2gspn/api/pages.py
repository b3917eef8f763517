"""Writes the page of an answer, after simulating what it draws, since a report solves nothing."""

from pathlib import Path

from tez2gspn.loading.request import Request
from tez2gspn.questions.advice.answer import Advice
from tez2gspn.questions.advice.queues import QueueAdvice
from tez2gspn.questions.chart_data import ChartData, chart_data
from tez2gspn.questions.compare.answer import Comparison
from tez2gspn.questions.imports import Import
from tez2gspn.questions.prediction import Prediction
from tez2gspn.questions.sizing.answer import Sizing
from tez2gspn.questions.survey.answer import Survey
from tez2gspn.questions.sweep.answer import Sweep
from tez2gspn.report import queue_advice
from tez2gspn.report.document import Document
from tez2gspn.report.html import charts, log_pages, run_page, study_pages, survey_page
from tez2gspn.report.html.rendering import page
from tez2gspn.support.files import write_whole


def write(path: Path, answer: object, request: Request) -> None:
    with charts.style():
        text = page(_document(answer, request))
    write_whole({path: text.encode(errors="backslashreplace")})


def _document(answer: object, request: Request) -> Document:
    def data(run: Prediction) -> ChartData:
        return chart_data(run, request.options, request.unfold)

    match answer:
        case Prediction():
            return run_page.document(answer, data(answer), request.options)
        case Survey():
            return survey_page.document(answer)
        case Sweep():
            return study_pages.of_sweep(answer)
        case Sizing():
            return study_pages.of_sizing(answer, data(answer.run))
        case Import():
            drawn = answer.models[: log_pages.MOST_DRAWN]
            return log_pages.of_import(
                answer, [data(Prediction("", m.result, m.job)) for m in drawn]
            )
        case Comparison():
            return log_pages.of_comparison(answer)
        case QueueAdvice():
            return queue_advice.document(answer)
        case Advice():
            runs = {"As it is": answer.run}
            if best := answer.together or next(iter(answer.changes), None):
                title = "With the changes together" if answer.together else "With the first change"
                runs[title] = Prediction("", best.result, best.job)
            lines = {title: line for title, run in runs.items() if (line := data(run).timeline)}
            return log_pages.of_advice(answer, lines)
    raise TypeError(answer)
