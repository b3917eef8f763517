"""What `run` and `convert` do with each input of a batch.

The outputs of every input are claimed first, so nothing is written before all is planned.
"""

from dataclasses import replace
from pathlib import Path

from tez2gspn.api import nets
from tez2gspn.loading.batch import Batch, Entry
from tez2gspn.loading.setup import Case
from tez2gspn.metamodels.net import Net
from tez2gspn.questions.prediction import Prediction, predict, warned
from tez2gspn.support.errors import NOWHERE, Tez2GspnError, option


class Predictions:
    """Solves each input, and writes its net: a model's beside it, and a log's only if asked."""

    def __init__(self, batch: Batch, output: str | None, no_pnml: bool, html: str | None) -> None:
        self._batch, self._is_asked = batch, bool(output)
        self._nets: dict[Entry, Path | Tez2GspnError] = {}
        self.pages: dict[Entry, Path] = {}
        for entry in batch.entries:
            if html is not None:
                with entry.failing():
                    self.pages[entry] = batch.claim(entry, html, ".html")
            try:
                if output or not (no_pnml or entry.is_from_a_log or batch.request.replay):
                    self._nets[entry] = batch.claim(entry, output, ".pnml")
            except Tez2GspnError as error:
                self._nets[entry] = error

    def run(self, entry: Entry, case: Case) -> Prediction:
        request = self._batch.request
        problem, written, failure = nets.problem_of(case.subject, request.unfold), None, ""
        if request.engine != "fluid":
            problem.net  # noqa: B018 - a net that cannot be made is no mere lack of a file
        first = None
        try:
            if isinstance(target := self._nets.get(entry), Tez2GspnError):
                raise target
            if target:
                (written,), _ = nets.export(
                    first := problem.net, "pnml", target, self._batch.outputs
                )
        except Tez2GspnError as error:
            if self._is_asked:
                raise
            # Nobody asked for this file, so the lack of it does not stand in the way of results.
            failure = f"{error} (no net was written)"
        run = predict(problem, case.label, request, case.unchanged)
        if request.replay and request.settings and not run.unchanged:
            fault = "the difference from the logs has the replay's own error in it"
            remedy = f"for the effect of {option('values')} alone, replay without it too"
            run = replace(run, result=warned(run.result, NOWHERE.says(fault, remedy)))
        if written and problem.net is not first:  # it needed more copies
            nets.export(problem.net, "pnml", written, self._batch.outputs)
        if failure:
            return replace(run, result=warned(run.result, failure))
        return replace(run, net=problem.net, net_file=written) if written else run


class Conversions:
    """Writes each input's net in one format."""

    def __init__(self, batch: Batch, output: str | None, to: str | None) -> None:
        self._batch, self.to = batch, nets.format_for(None if batch.several else output, to)
        self._targets: dict[Entry, Path] = {}
        for entry in batch.entries:
            with entry.failing():
                self._targets[entry] = batch.claim(
                    entry,
                    output,
                    nets.FORMATS[self.to].suffix,
                    lambda p: nets.main_file(p, self.to),
                )

    def write(self, entry: Entry, net: Net) -> nets.Exported:
        return nets.export(net, self.to, self._targets[entry], self._batch.outputs)
