"""The steps of a sweep and of a sizing, which the command line and `api.studies` share."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from inspect import signature
from itertools import islice
from pathlib import Path
from typing import Any, Self

from tez2gspn.api import arguments
from tez2gspn.api.arguments import Deadlines, Files
from tez2gspn.api.inputs import Case, Reading, case_of
from tez2gspn.api.models import opened_of, paths_of
from tez2gspn.api.runs import with_costs, with_slowdowns
from tez2gspn.metamodels.mix import Mix
from tez2gspn.report.run import Run
from tez2gspn.report.sizing import Sized
from tez2gspn.report.sweep import Swept
from tez2gspn.report.trust import error_note
from tez2gspn.solvers.options import ENGINES, Progress, silent
from tez2gspn.studies.axes import axes_of, words_in
from tez2gspn.studies.journal import Journal
from tez2gspn.studies.mixes.loading import LoadedMix
from tez2gspn.studies.rows import row_of
from tez2gspn.studies.study import Point, Study
from tez2gspn.studies.sweep import Outcome, Watch, solve_points
from tez2gspn.support import limits
from tez2gspn.support.errors import NOWHERE, Source, option, require_within, suggest
from tez2gspn.support.files import Outputs, write_whole

Vary = Mapping[str, str | float | Iterable[float | str]]

_OF_READING = [name for name in signature(Reading.of).parameters if name != "net"]
_OF_OPTIONS = [name for name in signature(arguments.as_options).parameters if name != "progress"]
_OTHERS = ["engine", "unfold", "price", "html", "csv"]


@dataclass(frozen=True)
class Question:
    """A study, with the files that are claimed for its page and for its rows."""

    study: Study
    reading: Reading
    page: Path | None
    csv: Path | None

    @classmethod
    def of(cls, path: Files, vary: Vary | None, **keywords: Any) -> Self:
        """`keywords` are those of `load` and `solve`, and `csv`."""
        known = [*_OF_READING, *_OF_OPTIONS, *_OTHERS]
        for name in sorted(keywords.keys() - known):
            remedy = "did you mean values?" if name == "set" else suggest(name, known)
            raise NOWHERE.error(f"there is no argument {name}", remedy)
        reading = Reading.of(**{k: v for k, v in keywords.items() if k in _OF_READING})
        options = arguments.as_options(**{k: v for k, v in keywords.items() if k in _OF_OPTIONS})
        engine = arguments.as_text(keywords.get("engine"), "engine") or "sim"
        if engine not in ENGINES:
            raise NOWHERE.error(f"there is no engine {engine}", suggest(engine, ENGINES))
        loaded, wanted = opened_of(paths_of(path, reading), reading), _as_ranges(vary)
        if isinstance(loaded, LoadedMix):
            if engine == "fluid":
                fault = "the fluid engine runs one job at a time, not a mix"
                raise Source(loaded.label).error(fault, f"use {option('engine', 'sim')} or exact")
            tried = (words_in(n, text) for n, text in wanted.items() if not n.endswith("ordering"))
            loaded = replace(loaded, more_queues=tuple(name for some in tried for name in some))
        loaded.require_known(reading.settings)
        outputs = Outputs([*loaded.paths, *reading.files])
        page, csv = (
            None if (file := keywords.get(k)) is None else outputs.claim(arguments.as_path(file, k))
            for k in ("html", "csv")
        )
        axes = axes_of(loaded, reading.settings, wanted)
        unfold = arguments.as_flag(keywords.get("unfold"), "unfold")
        price = arguments.as_price(keywords.get("price"))
        settings, overrides = reading.settings, reading.overrides
        study = Study(loaded, settings, overrides, axes, engine, unfold, options, price)
        return cls(study, reading, page, csv)

    def sweep(
        self,
        resume: bool,
        scheduler: str | None,
        watch: Watch = lambda: nullcontext(silent),
        each: Callable[[Outcome], None] = lambda outcome: None,
        may_spawn: bool = False,
    ) -> Swept:
        """`each` hears of every point as it is solved."""
        study = self.study
        if resume and not self.csv:
            fault = f"{option('resume')} needs the file of the sweep that was interrupted"
            raise NOWHERE.error(fault, f"give it as {option('csv')}")
        journal = Journal(self.csv, study, resume) if self.csv else None
        rows = dict(journal.rows) if journal else {}
        told = dict.fromkeys(journal.warnings if journal else ())
        left = [point for point in study.points() if point not in rows]
        with closing(solve_points(study, left, scheduler, watch, may_spawn)) as outcomes:
            for outcome in outcomes:
                rows[outcome.point] = row_of(study, outcome)
                if journal:
                    journal.add(rows[outcome.point])
                told |= dict.fromkeys(outcome.result.warnings if outcome.result else ())
                each(outcome)
        swept = Swept(study, [rows[point] for point in study.points()], tuple(told))
        if not swept.best:
            return swept
        solved = [row.point for row in swept.rows if row.figures]
        first, last, best = map(self._case, (solved[0], solved[-1], swept.best.point))
        doubts = (w for case in (first, last) for t in case.trusted.values() for w in t.warnings)
        warnings = dict.fromkeys((*told, *study.cautions(swept.best.point), *doubts))
        remarks = dict.fromkeys(
            error_note(kind for case in (first, best, last) for kind in case.trusted[name].kinds)
            for name in best.trusted
        )
        return replace(swept, warnings=tuple(warnings), remarks=tuple(remarks))

    def size(
        self,
        deadline: Deadlines | None,
        percentile: float | None,
        largest: bool,
        progress: Progress = silent,
    ) -> Sized:
        from tez2gspn.studies.sizing.search import search

        study = self.study
        require_within("percentile", percentile, 1, math.nextafter(100, 0))
        watched = replace(study, options=replace(study.options, progress=progress))
        asked, share = arguments.as_deadlines(deadline), percentile and float(percentile)
        found = search(watched, asked, share, arguments.as_flag(largest, "largest"))
        case, result = self._case(found.answer.point), found.answer.result
        assert result
        if isinstance(case.model, Mix):
            result = with_slowdowns(result, case.model, watched.options)
        if study.price and study.rate(case.model):
            result = with_costs(result, case.model, study.price)
        warnings = dict.fromkeys((*case.model.warnings, *result.warnings))
        run = Run(
            case.label,
            replace(result, warnings=tuple(warnings)),
            case.model,
            price=study.price,
            deadlines=tuple(found.deadlines.values()),
            trust=case.trusted,
        )
        return Sized(study, found, run)

    def write_page(self, answer: Swept | Sized, progress: Progress = silent) -> None:
        assert self.page
        progress("drawing the report", None)
        from tez2gspn.report.html import study_pages

        if isinstance(answer, Swept):
            page = study_pages.sweep_page(answer)
        else:
            from tez2gspn.api.exhibits import exhibits

            shown = exhibits(answer.run, self.study.options, self.study.unfold)
            page = study_pages.sizing_page(answer, shown)
        write_whole({self.page: page.encode(errors="backslashreplace")})

    def _case(self, point: Point) -> Case:
        settings, overrides = self.study.inputs(point)
        reading = replace(self.reading, settings=settings, overrides=overrides)
        return case_of(self.study.loaded, reading, self.study.loaded.label)


def _as_ranges(vary: Any) -> dict[str, str]:
    """The values of each name, written as on the command line."""
    if vary is None:
        return {}
    if not hasattr(vary, "items") or not all(isinstance(name, str) for name, _ in vary.items()):
        raise arguments.wrong("vary", vary, 'give values by name, as in {"cores": range(1, 65)}')
    return {
        name.strip().removeprefix("$").replace(".$", "."): _as_range(name, values)
        for name, values in vary.items()
    }


def _as_range(name: str, values: Any) -> str:
    if isinstance(values, str):
        return values.strip()
    if isinstance(values, range) and values and values.step > 0:
        return f"{values[0]}:{values[-1]}:{values.step}"
    items = list(islice(values, limits.POINTS + 1)) if isinstance(values, Iterable) else [values]
    if not 0 < len(items) <= limits.POINTS:
        raise Source(option("vary")).error(
            f"{name} has {'too many' if items else 'no'} values", f"give 1 to {limits.POINTS:,}"
        )
    return ",".join(str(int(item) if isinstance(item, bool) else item) for item in items)
