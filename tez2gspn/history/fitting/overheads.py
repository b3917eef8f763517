"""The times of a model that are no task's work: start-up, launch, reuse, the master and closing."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from tez2gspn.hadoop import properties
from tez2gspn.history import waiting
from tez2gspn.history.fitting.containers import USUAL_LAUNCH, Costs
from tez2gspn.history.fitting.draft import Draft, fixed, mean, median, number
from tez2gspn.history.jobs import are_alike
from tez2gspn.history.observed import Observed
from tez2gspn.history.run import Floats, Run
from tez2gspn.transforms.to_uml.project import Tags

_HANDOVER = 0.05  # seconds, for a log that does not show it
_LINGERING = 5  # seconds for which Tez keeps its master and containers after the DAG
_ENOUGH = 3  # launches; fewer may be one slow JVM, or a stand-in


class Overheads:
    """They are those of the runs that are like the first. Others fill in what those do not show."""

    def __init__(self, runs: Sequence[Observed], costs: Sequence[Costs], draft: Draft) -> None:
        alike = [are_alike(run, runs[0]) for run in runs]
        self._runs, self._costs = list(compress(runs, alike)), list(compress(costs, alike))
        self._draft, self._warm = draft, runs[0].warm
        self._launches = _pooled([c.launches for c in costs], alike)
        handovers = _pooled([c.handovers for c in costs], alike)
        self.launch = mean(self._launches, USUAL_LAUNCH if self._warm else 0)
        self._handover = median(handovers, min(_HANDOVER, self.launch))
        draft.declare("reuse", int(_reuses(runs[0])))
        if self._warm:
            draft.declare("warm", self._warm)
            takes = "takes" if len(self._launches) else "is assumed to take"
            draft.notes.append(
                f"The session held {100 * self._warm:.0f} % of its containers from before the DAG, "
                "and the model does not start those unless warm or reuse is 0. "
                f"A new one {takes} {self.launch:.1f} s."
            )
        if queued := max(c.queued for c in self._costs):
            draft.notes.append(
                f"The run waited up to {queued:.0f} s for YARN to grant a container, as behind "
                "another application. The model leaves that wait out."
            )

    @property
    def relaunch(self) -> str:
        """What replacing a lost container takes, where the model starts none."""
        return f"{number(self.launch)}*$warm*$reuse" if self._warm else ""

    def host(self) -> Tags:
        launch, deviation = number(self.launch), self._launches.std() if len(self._launches) else 0
        heartbeat = number(mean(c.heartbeat for c in self._costs), 2)
        if self._warm == 1:  # no grant showed the pace
            heartbeat = number(self._runs[0].run.configuration.heartbeat)
        if self._warm:
            launch = f"{launch}*(1-$warm*$reuse)+{number(self._handover)}*$warm*$reuse"
            heartbeat += "*(1-$warm*$reuse)"
        tags = {"cntxtSwT": fixed(launch), "heartbeat": fixed(heartbeat)}
        if min(self.launch, deviation) > 1e-3:  # the tag holds one value, so its spread is a gamma
            shape = f"{(self.launch / deviation) ** 2:.3g}"
            tags["cntxtSwT"] = f"(expr=gamma({shape}, {launch}), unit=s)"
        return tags

    def scenario(self) -> Tags:
        first = self._runs[0].run
        # A run's first wave keeps its time, whatever other runs say of a launch.
        own = mean(mean(c.launches, self.launch) for c in self._costs)
        startup = mean(c.startup for c in self._costs) + (1 - self._warm) * (own - self.launch)
        closing = mean(max(o.run.seconds - o.last_end, 0) for o in self._runs if o.is_whole)
        master = mean(self._master_start(o.run) for o in self._runs)
        if first.framework == "mapreduce":  # its time runs from submission, master and all
            startup -= mean(self._unadmitted(o.run) for o in self._runs)
            master = 0
        return {
            "amStartTime": fixed(master),
            "hostDemand": fixed(max(startup, 0)),
            "closeTime": fixed(closing),
            **({"holdTime": fixed(_LINGERING)} if first.framework == "tez" else {}),
            "containerReuse": "$reuse",
            "reuseTime": fixed(self._handover),
            "idleTimeout": f"(expr={number(first.configuration.idle_timeout)}, unit=s)",
        }

    def _master_start(self, run: Run) -> float:
        """From the application's submission to the DAG's start, less a session's idle time."""
        if not run.masters:
            return np.nan
        up = np.fmax(run.masters[0].launched, run.masters[0].started) - run.application_submitted
        return max(up - self._unadmitted(run), 0) + float(np.fmax(run.start - run.submitted, 0))

    def _unadmitted(self, run: Run) -> float:
        """Notes the wait for YARN to admit the master, and gives its seconds."""
        waited = waiting.for_admission(run)
        note = (
            f"The application waited about {waited:.0f} s for YARN to start its master. "
            "The model leaves that wait out."
        )
        if waited and note not in self._draft.notes:
            self._draft.notes.append(note)
        return waited


def _pooled(samples: Sequence[Floats], alike: Sequence[bool]) -> Floats:
    """The samples of the alike runs; where those are few, also of the runs that have enough."""
    own = np.concatenate(list(compress(samples, alike)))
    if len(own) >= _ENOUGH:
        return own
    more = np.concatenate([own, *(some for some in samples if len(some) >= _ENOUGH)])
    return more if len(more) else np.concatenate(samples)


def _reuses(observed: Observed) -> bool:
    """By what the containers did, since a query's own settings are not in the log."""
    a, run = observed.attempts, observed.run
    if observed.reused:
        return True
    if run.framework == "mapreduce" or observed.was_full or (a.container < 0).any():
        return False
    return bool(run.configuration.value(properties.REUSE))
