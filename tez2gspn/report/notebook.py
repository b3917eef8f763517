"""A document for a notebook, which has a style of its own."""

from importlib import import_module

from tez2gspn.report.html.rendering import render

_DOCUMENTS = {
    "Advice": "advice",
    "Comparison": "compare",
    "Import": "imports",
    "Inspection": "inspection",
    "QueueAdvice": "queue_advice",
    "Sizing": "sizing",
    "Survey": "survey",
    "Sweep": "sweep",
}


def html_of(answer: object) -> str:
    module = import_module(f"{__package__}.{_DOCUMENTS[type(answer).__name__]}")
    return str(render("notebook.html", document=module.document(answer)))
