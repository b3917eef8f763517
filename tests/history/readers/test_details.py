"""Single facts of a Tez log, each of which must reach its own place in the record."""

import pytest
from log_checks import PLAIN, read, records
from logbook import attempt, entity, ms, simple_history

from tez2gspn.history.run import Outcome


@pytest.fixture
def reducer(save):
    """The second vertex of the small run, with these records added."""

    def with_records(*more):
        (run,), _ = read(save(PLAIN + simple_history(*more), "log"))
        return run.vertices["Reducer 2"]

    return with_records


def counters(**groups):
    return {
        "counterGroups": [
            {
                "counterGroupName": f"org.apache.{group}",
                "counters": [{"counterName": k, "counterValue": v} for k, v in values.items()],
            }
            for group, values in groups.items()
        ]
    }


@pytest.mark.parametrize(
    ("cause", "outcome"),
    [
        ("EXTERNAL_PREEMPTION", Outcome.PREEMPTED_BY_YARN),
        ("INTERNAL_PREEMPTION", Outcome.PREEMPTED_BY_MASTER),
        ("TERMINATED_BY_CLIENT", Outcome.KILLED),
    ],
)
def test_a_kill_keeps_its_cause(reducer, cause, outcome):
    killed = attempt(1, 1, 0, 1, 9, 10, "KILLED", taskAttemptErrorEnum=cause)
    assert reducer(killed).attempts.outcome[1] == outcome


def test_an_attempt_is_created_before_it_starts(reducer):
    a = reducer(attempt(1, 1, 0, 0, 8, 17, creationTime=ms(6))).attempts
    assert (a.created[0], a.start[0]) == (ms(6) / 1000, ms(8) / 1000)


def test_an_attempt_whose_output_was_lost_ends_when_it_succeeded(reducer):
    a = reducer(attempt(1, 1, 0, 0, 8, 30, "FAILED")).attempts
    assert (a.outcome[0], a.end[0]) == (Outcome.OUTPUT_LOST, ms(17) / 1000)


def test_file_systems_add_up_and_a_count_for_one_edge_is_not_counted_again(reducer):
    logged = counters(
        FileSystemCounter={"HDFS_BYTES_READ": 1, "S3A_BYTES_READ": 20, "FILE_BYTES_READ": 300},
        TaskCounter={"SHUFFLE_BYTES": 5},
        TaskCounter_Reducer_2_INPUT_Map_1={"SHUFFLE_BYTES": 5},
    )
    ours = reducer(attempt(1, 1, 0, 0, 8, 17, counters=logged)).attempts.counters
    assert (ours.read_bytes[0], ours.shuffle_bytes[0]) == (21, 5)


def test_splits_are_counted_before_grouping(reducer):
    logged = counters(HiveInputCounters={"RAW_INPUT_SPLITS_R": 9, "GROUPED_INPUT_SPLITS_R": 1})
    end = entity("vertex_1_0001_1_01", "VERTEX_ID", "VERTEX_FINISHED", 17, counters=logged)
    vertex = reducer([end])
    assert vertex.raw_splits == 9


@pytest.mark.parametrize("text", ["false", "FALSE", " false\n", False])
def test_a_switch_is_read_however_it_was_typed(save, text):
    key = "tez.am.container.reuse.enabled"
    (run,), _ = read(save(simple_history(records(config={key: text})), "log"))
    assert run.settings == {key: 0}
