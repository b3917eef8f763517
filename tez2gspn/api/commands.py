"""What `run`, `check` and `convert` do with each input of a batch.

The outputs of every input are claimed first, so nothing is written before all is planned.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tez2gspn.api import nets, runs
from tez2gspn.api.batch import Batch, Entry
from tez2gspn.api.inputs import Case
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.report import records
from tez2gspn.report.run import Run
from tez2gspn.solvers.options import Options
from tez2gspn.support.errors import Tez2GspnError


class Predictions:
    """Solves each model, and writes its net and its report."""

    def __init__(
        self, batch: Batch, output: str | None, no_pnml: bool, html: str | None, unfold: bool
    ) -> None:
        self._batch, self._is_asked, self._unfold = batch, bool(output), unfold
        self._nets: dict[Entry, Path | Tez2GspnError] = {}
        self.pages: dict[Entry, Path] = {}
        for entry in batch.entries:
            if html is not None:
                with entry.failing():
                    self.pages[entry] = batch.claim(entry, html, ".html")
            try:
                if not no_pnml:
                    self._nets[entry] = batch.claim(entry, output, ".pnml")
            except Tez2GspnError as error:
                self._nets[entry] = error

    def run(
        self, entry: Entry, case: Case, engine: str, options: Options, price: float | None
    ) -> Run:
        problem = nets.problem_of(case.subject, self._unfold)
        net = None if engine == "fluid" else problem.net
        written, warnings = None, []
        try:
            if isinstance(target := self._nets.get(entry), Tez2GspnError):
                raise target
            if target:
                net = problem.net
                (written,), _ = nets.export(net, "pnml", target, self._batch.outputs)
        except Tez2GspnError as error:
            if self._is_asked:
                raise
            # Nobody asked for this file, so the lack of it does not stand in the way of results.
            warnings.append(f"{error} (no net was written)")
        run = runs.predict(case, problem, engine, options, price)
        result = replace(run.result, warnings=(*run.result.warnings, *warnings))
        return replace(run, result=result, net=net, net_file=written)


def checked(entry: Entry, subject: Job | Mix, net: Net) -> dict[str, Any]:
    """The JSON of a model that can run."""
    return {
        "model": str(entry.label),
        "scenario": subject.name,
        "variables": records.variables_of(subject)
        if isinstance(subject, Mix)
        else subject.variables,
        "net": records.net_size(net),
        "warnings": subject.warnings,
    }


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
