"""Searches the points of a study for the one that meets its deadlines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tez2gspn.questions.costs import cores_of
from tez2gspn.questions.sizing.cheapest import cheapest
from tez2gspn.questions.sizing.first import first
from tez2gspn.questions.sizing.trials import Trial, Trials
from tez2gspn.questions.study import Study
from tez2gspn.solvers.options import Deadline, TimeRanOut
from tez2gspn.support.errors import Source, Tez2GspnError, option


@dataclass(frozen=True)
class Search:
    """Where no point meets the `deadlines`, `answer` is the least late that was found.

    `trials` are what the study's engine solved, and `guesses` what the fluid engine tried. Over
    several axes, `is_whole` says that no point was passed over that could have been cheaper.
    """

    deadlines: Mapping[str, Deadline]
    largest: bool
    answer: Trial
    neighbour: Trial | None
    trials: tuple[Trial, ...]
    guesses: tuple[Trial, ...]
    is_whole: bool
    warnings: tuple[str, ...]


def search(
    study: Study, asked: Sequence[Deadline], percentile: float | None, largest: bool
) -> Search:
    """A class with no deadline among those `asked` for has its model's, if any."""
    axis, *others = study.axes
    if others and largest:
        fault = "over several variables the cheapest setting is found, not the largest"
        raise Source(option("largest")).error(fault, f"fix all but one with {option('values')}")
    if not others and not axis.is_numeric:
        raise Source(option("vary")).error(f"{axis.name} has no smallest value", "sweep it")
    trials, neighbour, is_whole = Trials(study, asked, percentile, largest), None, False
    if not others:
        answer, neighbour = first(trials)
    elif cores_of(trials.example):
        answer, is_whole = cheapest(trials)
    else:
        fault = "the job runs on unlimited cores, so no setting is the cheapest"
        raise trials.example.source.error(fault, "give it a host, or vary one variable")
    if not answer.result:
        raise Tez2GspnError(*answer.error)
    solved, guesses = (
        tuple(sorted(some.values(), key=lambda trial: trial.point))
        for some in (trials.solved, trials.fluid)
    )
    told = [*answer.result.warnings, *trials.warnings, *study.cautions(answer.point)]
    told += [w for t in solved if t.result for w in t.result.warnings if isinstance(w, TimeRanOut)]
    warnings = tuple(dict.fromkeys(told))
    return Search(trials.deadlines, largest, answer, neighbour, solved, guesses, is_whole, warnings)
