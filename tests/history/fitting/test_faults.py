"""Logs that a plain reading turns into a wrong model."""

from dataclasses import replace

import logbook
import numpy as np
import pytest
from predictions import YARN, predict, runs_in
from support import ROOT, shared

import tez2gspn
from tez2gspn.history import day
from tez2gspn.history.fit import fit
from tez2gspn.history.importing import import_logs
from tez2gspn.history.observed import observe
from tez2gspn.history.run import Containers
from tez2gspn.support.errors import Problems

FAULTS = ROOT / "tests" / "data" / "faults" / "logs"


@pytest.mark.parametrize("slots", [32, 64])
def test_a_vertex_that_partition_pruning_held_waits_on_any_cluster(model, slots):
    job = model(FAULTS / "partition-pruning" / "run-8-slots.txt.gz")
    assert predict(job(slots=slots)) == pytest.approx(22.4, rel=0.02)
    assert "Map 2 began just after Map 1 had ended" in job.notes


def test_the_same_is_found_on_the_large_cluster(model):
    job = model(FAULTS / "partition-pruning" / "run-32-slots.txt.gz")
    assert predict(job(slots=8)) == pytest.approx(62.55, rel=0.02)


@pytest.mark.parametrize(("setting", "edges"), [("true", 1), ("false", 0)])
def test_with_pruning_off_a_late_vertex_is_only_delayed(model, setting, edges):
    tasks = {"A": [(0, 1, 9)], "B": [(10, 11, 15)]}
    plan = {"B": {"additionalInputs": [{"initializer": "Splits"}]}}
    job = model(logbook.run(tasks, [], {"hive.tez.dynamic.partition.pruning": setting}, plan=plan))
    assert (len(job().edges), job().vertex["B"].release_delay.mean) == (edges, 1 if edges else 10)


def test_a_session_that_held_some_of_its_containers_starts_only_the_rest(model):
    job = model(YARN / "both-formats.txt.gz", dag=2)
    assert job().variables["warm"] == pytest.approx(2 / 6, abs=0.001)
    assert predict(job()) == pytest.approx(38.2, rel=0.06)
    assert job(warm=0).hosts[0].launch.mean > 11  # as each of the other four took


def test_no_real_query_without_pruning_gains_an_edge_or_a_warning(model):
    for name in "q12-10", "q50-04", "q50-11", "q85-02":
        job = model(shared(f"hive-logs/{name}.txt.gz"))
        assert ("pruning" in job.notes, job.warnings) == (False, ""), name


def test_waiting_behind_another_application_is_left_out_and_said(model):
    alone = predict(model(YARN / "together" / "diamond.txt.gz")())
    job = model(YARN / "together" / "fifo-diamond.txt.gz")
    assert predict(job()) == pytest.approx(alone, rel=0.05)
    assert job().hosts[0].launch.mean < 5
    assert "waited up to 139 s for YARN" in job.notes
    assert "waits or lost attempts that the model leaves out" in job.warnings


def test_waiting_for_the_masters_container_is_left_out_and_said(model):
    job = model(ROOT / "validation" / "yarn" / "logs" / "users" / "fair-2-2.txt.gz")
    assert job(with_am=True).application.master_start.mean < 10  # of the 53 s that it took
    assert "for YARN to start its master" in job.notes


def test_a_task_of_a_cross_product_works_from_its_start(model):
    job = model(FAULTS / "cross-product" / "run.txt")
    assert job().variables["Reducer_3_work"] == pytest.approx(60, rel=0.01)
    assert "Reducer 3 is a cross product" in job.notes


def test_attempts_that_died_with_their_master_hold_no_slot(model):
    job = model(FAULTS / "am-restart" / "logs")
    assert (job().variables["slots"], job().variables["Map_work"]) == (2, pytest.approx(40, 0.01))
    assert job.warnings.count("master restarted") == 1
    assert "No task waited" not in job.notes


def test_a_task_that_ran_again_counts_once(model):
    job = model(FAULTS / "rerun-succeeded")
    assert job().variables["Map_work"] == pytest.approx(40, rel=0.01)
    assert "ran again after its output was lost" in job.warnings
    assert "speculative" not in job.warnings


def test_llap_is_refused_by_name(model):
    with pytest.raises(tez2gspn.Tez2GspnError, match="ran on LLAP"):
        model(FAULTS / "llap" / "run-4-executors.txt.gz")


def test_a_change_of_parallelism_is_noted_and_follows_the_data_up_to_the_plan(model):
    job = model(YARN / "auto-parallel.txt.gz", dag=2)
    assert "parallelism of Reduce from 12 to 4" in job.notes
    assert [job(data=data).vertex["Reduce"].tasks for data in (1, 2, 9)] == [4, 8, 12]


def test_a_container_whose_launch_protobuf_dropped_is_the_sessions():
    run = runs_in(YARN / "session-6.txt.gz")[1].run
    unknown = np.full_like(run.containers.launched, np.nan)
    run = replace(run, format="protobuf", containers=Containers(unknown, unknown))
    sketch, notes = fit([observe(run, False, Problems())])
    assert "in$warm=1" in sketch.context
    assert any("is assumed to take 2.5 s" in note for note in notes)


def test_a_vertex_that_ran_again_after_its_consumer_does_not_wait_for_that(model):
    tasks = {"A": [(10, 11, 15)], "B": [(0, 1, 5)], "C": [(0, 5, 9)]}
    edges = [("A", "B", "BROADCAST"), ("B", "C", "SCATTER_GATHER")]
    plan = {"A": {"additionalInputs": [{"initializer": "Splits"}], "processorClass": "a.hive.b"}}
    job = model(logbook.run(tasks, edges, plan=plan))()
    assert [(e.producer, e.consumer) for e in job.edges] == [("A", "B"), ("B", "C")]


@pytest.mark.parametrize("masters", [(4096, 1024), (1024, 4096)])
def test_a_days_cluster_holds_its_largest_master_whichever_came_last(save, masters):
    observed = []
    for dag, master in enumerate(masters, 1):
        settings = {"tez.am.resource.memory.mb": master, "tez.task.resource.memory.mb": 1024}
        settings["yarn.nodemanager.resource.memory-mb"] = 4096
        log = logbook.simple_history(logbook.run({"A": [(0, 1, 9)]}, config=settings, dag=dag))
        observed += import_logs([save(log, f"log{dag}")]).runs
    assert all("in$nodes=2" in entry.sketch.context for entry in day.entries(observed))
