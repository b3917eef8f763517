"""How long a user waited before a run's own time began."""

import numpy as np

from tez2gspn.history.run import Run

PATIENCE = 10  # heartbeats; YARN grants in a few if it has room, so more is a wait for another job
_MASTER_JVM = 5.0  # seconds that a master's container takes to start on an idle cluster
_PROMPT = 10  # seconds within which a client that waited for its master gives it the DAG
_ZONES, _LONGEST = 1800, 900  # seconds between time zones, and of a wait that can be told from one


def submitted(run: Run) -> float:
    """When the DAG was submitted or, if its user had to wait for a new master, the application."""
    if run.framework == "tez" and _started_its_master(run):
        return float(np.fmin(run.application_submitted, run.start))
    return float(np.fmin(run.submitted, run.start))


def waited(run: Run) -> float:
    """The seconds from submission to the start of `Run.seconds`."""
    return round(run.start - submitted(run), 3)


def until_running(run: Run) -> float:
    """The same, until the master runs the job. MapReduce's `Run.seconds` include that."""
    if run.framework == "mapreduce" and run.masters and run.masters[0].started > run.start:
        return round(run.masters[0].started - run.start, 3)
    return waited(run)


def for_admission(run: Run) -> float:
    """The seconds that the application waited behind others for YARN to start its master."""
    took = run.masters[0].launched - run.application_submitted if run.masters else 0
    late = took - _MASTER_JVM
    return late if late > PATIENCE * run.configuration.heartbeat else 0.0


def for_the_master(run: Run) -> float:
    """The same, if this run was what waited."""
    return for_admission(run) if run.framework == "mapreduce" or _started_its_master(run) else 0.0


def for_a_session(run: Run) -> float:
    """The seconds from the time in Hive's id of the query to its first DAG's submission.

    That time is in the server's zone, which no log names.
    """
    gap = (submitted(run) - run.asked) % _ZONES
    return gap if gap < _LONGEST and abs(submitted(run) - run.asked) < 15 * 3600 else 0.0


def _started_its_master(run: Run) -> bool:
    if not (run.masters and run.id.endswith("_1")):
        return False
    up = np.fmax(run.masters[0].launched, run.masters[0].started)
    return bool(np.fmin(run.submitted, run.start) < up + _PROMPT)
