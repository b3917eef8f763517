"""The rules by which moves are made, chosen and combined, one at a time."""

from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import pytest
from drawing import BARRIER, SG, draw, fixed, vertex
from scheduled import Task, splits, tasks, with_counters, with_sql
from support import ROOT

import tez2gspn
from tez2gspn.hadoop.laws import Grouping, Packing
from tez2gspn.metamodels.origin import VertexOrigin
from tez2gspn.questions.advice import grouping, search
from tez2gspn.questions.advice.changes import change_of, made
from tez2gspn.questions.advice.counts import count_levers
from tez2gspn.questions.advice.moves import Move, cluster_levers
from tez2gspn.transforms.from_uml.to_job import Overrides

FAULTS = ROOT / "tests" / "data" / "faults" / "logs"
ORC, TEXT, GUESSED = Packing(96), Packing(1, block=2**27), Packing(96, is_guessed=1)


def chain(save, *vertices):
    """The advice on a drawn chain on 8 cores."""
    names = [f"V{n}" for n in range(len(vertices))]
    drawn = {n: v | (BARRIER if n != "V0" else {}) for n, v in zip(names, vertices, strict=True)}
    edges = dict.fromkeys(pairwise(names), SG)
    return tez2gspn.advise(save(draw(drawn, edges, 8)))


def test_at_most_four_changes_are_combined(save):
    together = chain(save, *[vertex(4, fixed(80))] * 5).together
    assert (together.kind, len(together.parts), len(together.tasks)) == ("together", 4, 4)


def test_a_change_that_adds_little_to_another_is_not_combined_with_it(save):
    advice = chain(save, vertex(1, fixed(8)), vertex(1, fixed(4.5)), vertex(8, fixed(88)))
    assert (len(advice.changes), advice.together) == (2, None)


def test_a_change_that_later_ones_make_needless_is_left_out(save):
    model = draw(
        {"V": vertex(1, fixed("min($a,$b+$c)"))}, context=["in$a=99", "in$b=60", "in$c=60"]
    )
    moves = [Move("any", {n: value}, action=n) for n, value in (("a", 70), ("b", 5), ("c", 5))]
    assert search._together(tez2gspn.advise(save(model)).subject, moves).parts == ("b", "c")


def test_more_nodes_are_never_combined(save):
    advice = chain(save, vertex(64, fixed(100)), vertex(1, fixed(80)))
    assert ([c.kind for c in advice.changes], advice.together) == (["nodes", "parallelism"], None)


@pytest.mark.parametrize(
    ("own", "objection"),
    [(vertex(8, fixed(9)), "error"), (vertex(16, fixed(10), releaseDelay=fixed(20)), "cost")],
)
def test_more_nodes_are_shown_with_the_reason_against_them(save, own, objection):
    (rejected,) = chain(save, own).rejected
    assert (rejected.kind, objection in rejected.objection) == ("nodes", True)


def test_a_drawn_job_may_save_less_than_a_second(save):
    assert chain(save, vertex(1, fixed(0.8))).answer.startswith("Run V0 as 8 tasks")


def test_the_most_nodes_that_are_worth_their_cost_are_chosen(subject_of):
    subject = subject_of({"Map 1": tasks(192, 10), "R": tasks(1, 69)}, hive=False)
    *_, nodes = cluster_levers(subject)
    assert search._best(subject, nodes).values == {"nodes": 6}


def moves_of(subject, kind):
    return [move for lever in cluster_levers(subject) for move in lever if move.kind == kind]


def test_a_move_that_is_allowed_wins_over_a_better_one_that_is_not(subject_of):
    subject = subject_of({"Map": tasks(8, 1), "R": tasks(1, 80)}, hive=False)
    allowed, better = Move("any", {"R_tasks": 2}), Move("any", {"R_tasks": 8}, objection="no")
    assert search._best(subject, [allowed, better]) is allowed


@pytest.mark.parametrize(("megabytes", "is_allowed"), [(1, True), (1000, False)])
def test_reducers_start_later_only_if_they_have_little_to_fetch(subject_of, megabytes, is_allowed):
    config = {f"tez.shuffle-vertex-manager.{end}-src-fraction": "0.6" for end in ("min", "max")}
    job = {"Map 1": splits(8, 20, 1000), "Reducer 2": tasks(8, 20, megabytes)}
    moves = moves_of(subject_of(job, config=config), "slow_start")
    assert [(move.action.split()[-1], not move.objection) for move in moves] == [
        *[("sooner", True)] * 2,
        *[("later", is_allowed)] * 2,
    ]


def test_reuse_that_is_on_is_no_move_and_smaller_containers_need_known_cores(subject_of):
    subject = subject_of({"Map 1": [Task(10, {"PHYSICAL_MEMORY_BYTES": 2**27})] * 32})
    assert moves_of(subject, "reuse") == []
    smaller = moves_of(subject, "container_memory")
    assert {"does not show that a node has cores" in move.objection for move in smaller} == {True}


def test_mapreduce_gets_only_its_own_properties(subject_of):
    subject = subject_of(FAULTS / "early-reducers")
    levers = *count_levers(subject), *cluster_levers(subject)
    names = {name for lever in levers for move in lever for name in move.settings}
    assert {name.partition(".")[0] for name in names} == {"mapreduce"}
    assert {"mapreduce.input.fileinputformat.split.maxsize", "mapreduce.reduce.memory.mb"} <= names


def test_a_run_that_was_cut_short_gets_task_counts_but_no_nodes(subject_of):
    def edit(records):
        del records[-1]

    subject = subject_of({"Map": tasks(64, 20), "R": tasks(1, 50)}, hive=False, edit=edit)
    found = search.search(subject, lambda change: 0)
    assert [change.kind for change in found.changes] == ["parallelism"]
    assert all(change.objection for change in found.rejected)
    (nodes,) = (change for change in found.rejected if change.kind == "nodes")
    assert "did not get to its end" in nodes.objection
    assert nodes.reason == "Map has 64 tasks, and only 8 can run at once."


@pytest.mark.parametrize(("maps", "is_tried"), [(8, False), (9, True)])
def test_counts_are_tried_only_where_slots_stand_idle_or_tasks_cost_much(
    subject_of, maps, is_tried
):
    subject = subject_of({"Map 1": splits(maps, 60, 1000), "Reducer 2": tasks(1, 500)})
    assert (
        any(move.kind == "splits" for lever in count_levers(subject) for move in lever) == is_tried
    )


def test_with_users_in_a_queue_even_a_small_gain_is_tried(subject_of):
    alone = subject_of({"Map 1": splits(8, 60, 1000), "Reducer 2": tasks(1, 500)})
    levers = count_levers(replace(alone, overrides=Overrides(users=1)))
    assert "splits" in {move.kind for lever in levers for move in lever}


def test_only_a_lone_reducer_that_the_plan_may_demand_is_uncertain(subject_of):
    job = {"Map 1": splits(8, 5), "Reducer 2": tasks(2, 80, 250)}
    job["Reducer 3"] = [Task(1, {"REDUCE_INPUT_GROUPS": 9})]
    *_, lever = count_levers(subject_of(job, edit=with_sql("select a from t group by a")))
    assert {move.uncertain for move in lever} == {()}


@pytest.mark.parametrize(
    ("heaviest", "count", "is_said"), [(200, 8, True), (200, 2, False), (80, 8, False)]
)
def test_more_tasks_come_with_a_word_on_skew(subject_of, heaviest, count, is_said):
    subject = subject_of({"Map": tasks(8, 1), "R": [Task(heaviest), *tasks(3, 80)]}, hive=False)
    change = change_of(subject, [Move("parallelism", {"R_tasks": count})])
    assert ("heavy" in change.caveat) == is_said


@pytest.mark.parametrize(
    ("given", "is_cautious"),
    [
        ({}, True),
        ({"Map_1_fixed_least": 2}, False),
        ({"Map_1_work": 640}, False),
    ],
)
def test_fewer_tasks_are_promised_the_least_only_where_their_cost_is_a_bound(
    subject_of, given, is_cautious
):
    edit = with_counters(0, RAW_INPUT_SPLITS=64, INPUT_FILES=64)
    subject = subject_of({"Map 1": splits(64, 10, 1000)}, given, edit=edit)
    values, _ = made(subject, [Move("splits", {"Map_1_tasks": 8})])
    assert ("Map_1_work" in values) == is_cautious
    assert made(subject, [Move("splits", {"Map_1_tasks": 128})])[0] == {"Map_1_tasks": 128}


def table(law, splits=96, wanted=24):
    """Of 24 tasks. Its slots would want 27."""
    values = {"splits": splits, "wanted": wanted, "slots": 16, "split_waves": 1.7, "data": 1}
    own = VertexOrigin(tasks="n", count=law)
    return grouping.Table(SimpleNamespace(name="Map", tasks=24), own, values | {"bytes": 96e8})


@pytest.mark.parametrize(
    ("law", "wanted", "by_bytes"),
    [
        (ORC, 24, True),
        (ORC, 27, False),
        (TEXT, 27, True),
        (GUESSED, 24, False),
        (Packing(96, scale=3), 24, False),
    ],
)
def test_tez_went_by_bytes_for_text_or_where_a_size_gave_the_count(law, wanted, by_bytes):
    assert table(law, wanted=wanted).goes_by_bytes == by_bytes


@pytest.mark.parametrize(
    ("law", "splits", "count", "most"),
    [
        (TEXT, 96, 200, 200),  # text can be cut further
        (ORC, 96, 200, 96),
        (TEXT, 96, 20, 19),  # five whole splits in each
        (Grouping(0, 20, 10), 0, 16, 32),  # half of those that were wanted came
        (Grouping(0, 10, 20), 0, 16, 16),
    ],
)
def test_how_many_groups_are_asked_for(law, splits, count, most):
    assert max(table(law, splits).wanted_for(count)) == most


@pytest.mark.parametrize(
    ("law", "wanted", "is_sure"),
    [(ORC, 15, True), (ORC, 16, False), (GUESSED, 15, False), (Packing(96, ratio=1.3), 15, False)],
)
def test_a_count_is_certain_only_where_known_splits_pack_with_room_to_spare(law, wanted, is_sure):
    assert (grouping._by_count([table(law)], wanted).uncertain == ()) == is_sure


def test_a_split_count_names_only_the_tasks_that_it_changes():
    assert [grouping._by_count([table(ORC)], n).values for n in (15, 23)] == [{"n": 16}, {}]


ANY_SUBJECT = SimpleNamespace(follows=lambda name: True, named=dict)


def by_sizes(main, wanted, *others, subject=ANY_SUBJECT):
    return grouping._by_sizes(subject, [main, *others], main, wanted)


def test_sizes_are_not_given_where_they_did_not_or_would_not_make_the_count():
    assert by_sizes(table(Packing(96, scale=3)), 15) is None
    assert by_sizes(table(ORC), 15, subject=SimpleNamespace(follows=lambda name: False)) is None


@pytest.mark.parametrize(
    ("law", "wanted", "size"), [(TEXT, 100, 96e6), (TEXT, 15, 663e6), (ORC, 100, 96.5e6)]
)
def test_a_size_leaves_half_a_group_to_spare_unless_text_is_cut_to_it(law, wanted, size):
    assert by_sizes(table(law), wanted).values["split_max"] == size


def test_sizes_give_a_certain_count_where_splits_pack_surely_or_there_is_one():
    assert [by_sizes(table(ORC), wanted).uncertain for wanted in (15, 16)] == [(), ("Map",)]
    assert by_sizes(table(ORC), 15, table(Packing(1), splits=1)).uncertain == ()


def way(made, key="tez.grouping.split-count", uncertain=()):
    return Move("splits", {"n": made}, {key: "1"}, uncertain=uncertain)


SIZE = "tez.grouping.max-size"


@pytest.mark.parametrize(
    ("wanted", "count", "better", "worse"),
    [
        (24, 16, way(14), way(17)),  # one more task is one more wave
        (24, 16, way(14, uncertain=("Other",)), way(8)),
        (24, 16, way(14, uncertain=("Other",)), way(16, uncertain=("Map",))),
        (27, 16, way(14), way(16, SIZE)),  # Tez may measure the size otherwise
        (24, 16, way(16, SIZE), way(14)),
        (27, 32, way(32, SIZE), way(30)),
    ],
)
def test_which_way_to_a_count_is_preferred(wanted, count, better, worse):
    own = table(ORC, wanted=wanted)
    assert own.rank(better, count) < own.rank(worse, count)


def test_fewer_tasks_save_all_of_a_fixed_cost_that_was_measured(subject_of):
    sized = [task for megabytes in range(1, 65) for task in tasks(1, 5 + megabytes / 8, megabytes)]
    subject = subject_of({"Map 1": splits(8, 1, 100), "Reducer 2": sized})
    job = made(subject, [Move("reducers", {"Reducer_2_tasks": 8})])[1]
    work = sum(task.seconds for task in sized) - 56 * 5
    assert job.vertex["Reducer 2"].time.mean == pytest.approx(work / 8, rel=0.01)
