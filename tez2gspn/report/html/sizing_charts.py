"""The charts of a sizing: what was tried, against the deadline."""

from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

from markupsafe import Markup

from tez2gspn.questions.sizing.answer import Sizing
from tez2gspn.questions.sizing.trials import Trial
from tez2gspn.report.html.charts import FAINT, HALF, INK, SERIES, chart, svg
from tez2gspn.report.html.rendering import short
from tez2gspn.report.html.scales import scale, thinned, whole_ticks
from tez2gspn.report.sizing import cost_heading

_MET, _MISSED = SERIES[2], SERIES[3]
_KEY = {"met": _MET, "missed": _MISSED}
_NEAREST, _MOST_POINTS = 12, 600
_Reading = Callable[[Trial], float]


def searches(sized: Sizing) -> list[Markup]:
    if sized.is_grid:
        return [_cost_and_time(sized)]
    if sized.run.job:
        return [_line(sized, close_up) for close_up in (False, True)]
    is_crowded = len(sized.search.trials) > _NEAREST
    return [_classes(sized, close_up) for close_up in ((False, True) if is_crowded else (False,))]


def _values(sized: Sizing) -> _Reading:
    return lambda trial: float(sized.study.axes[0].as_typed(trial.point[0]))


def _solved(sized: Sizing, close_up: bool) -> list[Trial]:
    """All that were solved, or only the dozen that are nearest to the answer."""
    trials, value = [t for t in sized.search.trials if t.result], _values(sized)
    answer = value(sized.search.answer)
    nearest = sorted(trials, key=lambda trial: abs(value(trial) - answer))[:_NEAREST]
    return sorted(nearest, key=value) if close_up else thinned(trials, _MOST_POINTS)


def _line(sized: Sizing, close_up: bool) -> Markup:
    search, axes, trials = sized.search, chart(HALF, 3.2), _solved(sized, close_up)
    value = _values(sized)

    def time(trial: Trial) -> float:
        return trial.times[""] / sized.unit.size

    guesses = [] if close_up else thinned([g for g in search.guesses if g.times], _MOST_POINTS)
    axes.plot(list(map(value, guesses)), list(map(time, guesses)), color=FAINT, linewidth=1)
    axes.axhline(search.deadlines[""].seconds / sized.unit.size, color=INK, linestyle="--", lw=1)
    for trial in trials if not sized.percentile else ():
        assert trial.result
        assert trial.result.response_time
        width = trial.result.response_time.half_width / sized.unit.size
        axes.vlines(value(trial), time(trial) - width, time(trial) + width, color=FAINT, lw=1)
    _verdicts(axes, trials, value, time)
    _ring(axes, value(search.answer), time(search.answer))
    _label(axes, sized, [*guesses, *trials], close_up)
    key = _KEY | {"deadline": INK} | ({"fluid engine": FAINT} if guesses else {})
    return svg(axes, "The values that were tried", key)


def _classes(sized: Sizing, close_up: bool) -> Markup:
    """A curve for each class, with its deadline dashed in the same colour."""
    search, axes, trials = sized.search, chart(HALF, 3.2), _solved(sized, close_up)
    value = _values(sized)
    key, size = dict(zip(search.deadlines, cycle(SERIES), strict=False)), sized.unit.size
    for name, colour in key.items():
        times = [trial.times[name] / size for trial in trials]
        axes.plot(list(map(value, trials)), times, "o-", color=colour, markersize=3, lw=1)
        axes.axhline(search.deadlines[name].seconds / size, color=colour, linestyle="--", lw=1)
        _ring(axes, value(search.answer), search.answer.times[name] / size)
    _label(axes, sized, trials, close_up)
    return svg(axes, "The values that were tried", key)


def _cost_and_time(sized: Sizing) -> Markup:
    """Each setting that came near the answer. In a mix, its time is that of the latest class."""
    search, axes, answer = sized.search, chart(HALF, 3.2), sized.search.answer
    limit = 100 if sized.run.mix else search.deadlines[""].seconds / sized.unit.size

    def time(trial: Trial) -> float:
        return trial.lateness * limit

    def cost(trial: Trial) -> float:
        return trial.cost / sized.cost_unit.size

    is_guessed = len(search.trials) == 1  # the fluid engine was exact, and did the search
    trials = [
        trial
        for trial in (search.guesses if is_guessed else ()) or search.trials
        if trial.lateness <= 2 * max(answer.lateness, 1) and trial.cost <= 2 * answer.cost
    ]
    axes.axvline(limit, color=INK, linestyle="--", lw=1)
    _verdicts(axes, thinned(trials, _MOST_POINTS), time, cost)
    _ring(axes, time(answer), cost(answer))
    unit = "% of its deadline" if sized.run.mix else sized.unit.name
    axes.set(xlabel=f"{sized.statistic} response time, {unit}", ylabel=cost_heading(sized))
    return svg(axes, "The settings that were tried", _KEY | {"deadline": INK})


def _verdicts(axes: Any, trials: Sequence[Trial], x: _Reading, y: _Reading) -> None:
    for meets, colour, marker in ((False, _MISSED, "s"), (True, _MET, "o")):
        some = [trial for trial in trials if trial.meets == meets]
        axes.plot(list(map(x, some)), list(map(y, some)), marker, color=colour, markersize=4)


def _ring(axes: Any, x: float, y: float) -> None:
    axes.plot(x, y, "o", markersize=13, markerfacecolor="none", markeredgecolor=INK)


def _label(axes: Any, sized: Sizing, trials: Sequence[Trial], close_up: bool) -> None:
    unit, values = sized.unit, list(map(_values(sized), trials))
    axes.set_xlabel(short(sized.study.axes[0].title, 40))
    axes.set_ylabel(f"{sized.statistic} response time, {unit.name}")
    if close_up:
        whole_ticks(axes.xaxis, values)
    else:
        times = [time / unit.size for trial in trials for time in trial.times.values()]
        scale(axes, "x", values)
        scale(axes, "y", times)
