"""How often a vertex's attempts fail, and how long they work first."""

from collections.abc import Sequence

import numpy as np

from tez2gspn.history.fitting.draft import Draft, fixed, mean, number
from tez2gspn.history.observed import Observed
from tez2gspn.transforms.to_uml.project import Tags

_HALF_WAY = 0.5  # of a task's time, where the log has no failure to show when they come


class Failures:
    """Each vertex fails as often as it did, until `failure_rate` is set for them all.

    `relaunch` is an expression for what replacing a lost container takes beyond the launch time.
    """

    def __init__(self, runs: Sequence[Observed], relaunch: str, draft: Draft) -> None:
        self._runs, self._relaunch = runs, relaunch
        self._failed = {
            name: np.concatenate([run.vertices[name].failures for run in runs])
            for name in runs[0].vertices
        }
        self._total = failed = sum(map(len, self._failed.values()))
        self._rate = number(failed / (failed + sum(sum(run.counts.values()) for run in runs)), 6)
        draft.declare("failure_rate", self._rate)

    def vertex(self, name: str, task_time: str) -> Tags:
        failed, chance, part = self._failed[name], "$failure_rate", _HALF_WAY
        if self._total:
            attempts = len(failed) + sum(run.counts[name] for run in self._runs)
            chance = f"if($failure_rate-{self._rate}, $failure_rate, {len(failed)}/{attempts})"
        if len(failed) and (work := mean(mean(run.vertices[name].work) for run in self._runs)):
            part = mean(failed) / work
        time = f"{number(part)}*{task_time}"
        if self._relaunch:
            time += f"+{self._relaunch}"
        return {"failureProbability": chance, "failureTime": fixed(time)}
