"""A trouble costs what the same job, scheduled task by task without it, saves."""

import pytest
from scheduled import Task, logged, tasks
from support import shared

import tez2gspn


def reading(seconds, megabytes=100, **counters):
    return Task(seconds, {"INPUT_SPLIT_LENGTH_BYTES": megabytes * 10**6, **counters})


SOUND = [reading(10)] * 32


@pytest.mark.parametrize(
    ("kind", "troubled", "slow", "cured"),
    [
        ("slow node", SOUND, {1: 3}, SOUND),
        ("skew", [*SOUND[1:], reading(74, 740)], {}, [reading(12)] * 32),
        ("straggler", [*SOUND[1:], reading(74)], {}, SOUND),
        ("garbage collection", [reading(15, GC_TIME_MILLIS=5000)] * 32, {}, SOUND),
        ("locality", [reading(18, RACK_LOCAL_TASKS=1)] * 16 + SOUND[:16], {}, SOUND),
        ("locality", [reading(18, OTHER_LOCAL_TASKS=1)] * 24 + SOUND[:8], {}, SOUND),
        ("spills", [reading(18, ADDITIONAL_SPILL_COUNT=2)] * 16 + SOUND[:16], {}, SOUND),
    ],
)
def test_each_trouble_is_named_with_its_cost(save, kind, troubled, slow, cured):
    log, seconds = logged({"Map 1": troubled}, slow=slow)
    (finding,) = tez2gspn.advise(save(log, "history.txt"), runs=96).findings
    assert finding.kind == kind
    assert finding.seconds == pytest.approx(seconds - logged({"Map 1": cured})[1], rel=0.15)


def test_failures_are_counted_and_priced():
    failed, sound = (shared(f"yarn-logs/{name}.txt.gz") for name in ("failures", "session-6"))
    advice = tez2gspn.advise(failed, dag=2, runs=96)
    (finding,) = advice.findings
    assert finding.text.startswith("5 attempts failed")
    lost = advice.measured - tez2gspn.advise(sound, dag=2, runs=24).measured
    assert finding.seconds == pytest.approx(lost, abs=0.1 * advice.measured)


def test_spills_in_every_task_have_no_cost_that_can_be_told(save):
    log, _ = logged({"Map 1": [reading(10, ADDITIONAL_SPILL_COUNT=1)] * 32})
    advice = tez2gspn.advise(save(log, "history.txt"), values={"nodes": 16}, runs=48)
    assert [(finding.kind, finding.seconds) for finding in advice.findings] == [("spills", None)]
    assert advice.answer.startswith("Spilling in Map 1")


def test_a_node_whose_tasks_read_more_is_not_slow(save):
    log, _ = logged({"Map 1": [reading(18, 180), *SOUND[:3]] * 4}, each=4)
    assert tez2gspn.advise(save(log, "history.txt"), runs=48).findings == ()


def test_a_real_slow_node_is_not_taken_for_skew():
    (finding,) = tez2gspn.advise(shared("hive-logs/q85-01.txt.gz"), runs=96).findings
    assert (finding.kind, finding.vertices) == ("slow node", ("Map 1",))


def test_an_even_run_has_no_findings(save):
    log, _ = logged({"Map 1": SOUND, "Reducer 2": tasks(8, 5)})
    assert tez2gspn.advise(save(log, "history.txt"), runs=48).findings == ()
