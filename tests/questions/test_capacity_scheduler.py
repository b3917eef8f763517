"""YARN's own file. The shares that are expected were worked out by hand."""

import json
import math
import re

import pytest
from drawing import draw, fixed, vertex
from support import CASES, SAMPLES

import tez2gspn
from tez2gspn import Preemption, Tez2GspnError

PREFIX = "yarn.scheduler.capacity."
HOST = {"cluster": {"resMult": 100, "memSize": 102400}}  # 100 containers
MODEL = draw({"A": vertex(100, fixed(10))}, hosts=HOST)
TWO = {"root.queues": "a,b", "root.a.capacity": 30, "root.b.capacity": 70}
STOCK = {
    "maximum-applications": 10000,
    "maximum-am-resource-percent": 0.1,
    "resource-calculator": "org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator",
    "root.a.user-limit-factor": 1,
    "root.a.maximum-capacity": 100,
    "root.a.state": "RUNNING",
    "root.a.acl_submit_applications": "*",
    "root.a.acl_application_max_priority": "*",
    "root.a.maximum-application-lifetime": -1,
    "root.a.minimum-user-limit-percent": 100,
    "root.a.priority": 0,
    "root.accessible-node-labels": "*",
    "node-locality-delay": 40,
    "rack-locality-additional-delay": -1,
    "queue-mappings": "",
    "queue-mappings-override.enable": "false",
    "per-node-heartbeat.maximum-offswitch-assignments": 1,
    "application.fail-fast": "false",
}


def xml(properties, more=""):
    entries = (
        f"<property>\n<name>{key if key.startswith('yarn') else PREFIX + key}</name>"
        f"<value> {value}\n</value></property>"
        for key, value in properties.items()
    )
    return f"<configuration>{''.join(entries)}{more}</configuration>"


@pytest.fixture
def load(save):
    def mix(properties, x="a", y="b", more="", **values):
        file, paths = save(xml(properties, more), "c.xml"), [save(MODEL, f"{n}.uml") for n in "xy"]
        values = {"x.queue": x, "y.queue": y, **values}
        return tez2gspn.load(paths, values, together=True, queues=file)

    return mix


def shares(mix):
    """Each queue's capacity, its maximum and its limit on a user, in containers."""
    limits = (mix.limits(queue, mix.hosts["cluster"]) for queue in mix.in_use)
    return [(q.guarantee / 1024, q.maximum / 1024, (q.user or 102400) / 1024) for q in limits]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("12.5", "87.5", (12.5, 87.5)),
        ("1w", "3.0w", (25, 75)),
        ("[memory=10240,vcores=12]", "[memory=50Gi, vcores=1]", (10, 50)),
        ("[memory=102400,vcores=1]", "[memory=307200,vcores=1]", (25, 75)),
        ("[memory=20480,vcores=1]", "2w", (20, 80)),
        ("[memory=40%,vcores=1w]", "1w", (40, 60)),
        ("50.01", "50.01", (50, 50)),
    ],
)
def test_percentages_weights_and_sizes(load, a, b, expected):
    mix = load(TWO | {"root.a.capacity": a, "root.b.capacity": b})
    assert (shares(mix), mix.warnings) == ([(n, 100, math.ceil(n)) for n in expected], ())


NESTED = TWO | {
    "root.b.queues": "a, c",
    "root.b.maximum-capacity": 80,
    "root.b.user-limit-factor": 9,
    "root.b.a.capacity": 60,
    "root.b.a.maximum-capacity": 75,
    "root.b.a.user-limit-factor": -1,
    "root.b.c.capacity": 40,
    "root.b.c.maximum-capacity": -1,
    "root.b.c.ordering-policy": "fair",
}


def test_nested_queues_are_their_leaves(load):
    mix = load(NESTED, "b.a", "root.b.c")
    assert [(q.name, q.ordering) for q in mix.in_use] == [("root.b.a", "fifo"), ("c", "fair")]
    assert shares(mix) == [(42, 60, 100), (28, 80, 28)]
    told = [warning.place.element.removeprefix(PREFIX) for warning in mix.warnings]
    assert told == ["root.b.user-limit-factor"]
    assert [(q.name, q.capacity) for q in mix.lineages["c"]] == [("root.b", 70), ("c", 28)]


def test_a_capacity_that_is_set_moves_the_user_limit_and_the_other_queues(load):
    mix = load(TWO | {"user-limit-factor": 1.5}, **{"queue.root.a.capacity": 60})
    assert shares(mix) == [(60, 100, 90), (40, 100, 60)]


def test_the_user_limit_caps_a_job_on_an_idle_cluster(load):
    """A user at the limit of 25 gets one more, beside the master: 100 tasks take four waves."""
    for factor, seconds in ((0.83, 40), (0.8, 50), (2, 20)):
        mix = load(TWO | {"root.a.user-limit-factor": factor}, **{"y.start": 1000})
        assert tez2gspn.solve(mix).jobs["x"].response_time.mean == seconds


@pytest.mark.parametrize(
    ("more", "jobs"),
    [
        ({}, 10),
        ({"maximum-am-resource-percent": 0.2}, 20),
        ({"maximum-am-resource-percent": 0.2, "root.a.maximum-am-resource-percent": ".05"}, 5),
        ({"root.a.maximum-capacity": "[memory=51200,vcores=1]"}, 5),
        ({"root.a.max-parallel-apps": 3}, 3),
        ({"root.a.max-parallel-apps": 30}, 10),
        ({"root.max-parallel-apps": 4}, 4),
        ({"root.a.maximum-applications": 2}, 2),
        ({"maximum-applications": 20}, 6),
    ],
)
def test_the_jobs_that_a_queue_admits(load, more, jobs):
    assert load(TWO | more).in_use[0].jobs == jobs


def test_what_changes_nothing_gets_no_warning(load):
    assert load(TWO | STOCK | {"root.b.priority": 5}, y="a").warnings == ()


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("lazy-preemption-enabled", "true"),
        ("yarn.resourcemanager.scheduler.class", "fair.FairScheduler"),
        ("root.a.user-settings.ann.weight", 2),
        ("user.max-parallel-apps", 1),
        ("root.a.priority", 1),
        ("root.a.ordering-policy.fair.enable-size-based-weight", "true"),
        ("root.a.default-node-label-expression", "gpu"),
        ("resource-calculator", "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"),
        ("queue-mappings", "u:ann:b"),
        ("root.a.maximum-application-lifetime", 600),
        ("root.a.maximum-applications", 2),
        ("root.a.maximum-allocation-mb", 512),
        ("root.a.maximum_capacity", 50),
        ("root.c.capacity", 50),
    ],
)
def test_what_is_not_modelled_is_named(load, key, value):
    (warning,) = load(TWO | {key: value}, users=3).warnings
    assert re.search(rf"c.xml:\d+: ({PREFIX})?{key}: ", warning)


def test_hadoops_rules_for_properties(load):
    more = (
        f'<property name="{PREFIX}root.a.capacity" value="${{mine}}" final="true"/>'
        f'<property name="{PREFIX}root.a.capacity" value="99"/>'
        f'<property name="{PREFIX}root.b.capacity" value="80"/><property name="mine" value="20"/>'
    )
    assert [share[0] for share in shares(load(TWO, more=more))] == [20, 80]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"root.a.capacity": 40}, "come to 110 %"),
        ({"root.a.capacity": "30,5"}, "cannot be '30,5'"),
        ({"root.a.capacity": "[vcores=3]"}, "give memory"),
        ({"root.a.maximum-capacity": 120}, "up to 100"),
        ({"root.a.ordering-policy": "lifo"}, "fifo or fair"),
        ({"root.state": "STOPPED"}, "takes no job"),
        ({"root.a.user-limit-factor": 0}, "above 0"),
        ({"root.a.queues": "x", "root.a.x.capacity": 100}, "the leaves are b, x"),
        ({"root.queues": ""}, "it has no queue"),
        ({"root.queues": "a,b,a.b"}, "with no dot"),
    ],
)
def test_a_file_that_yarn_would_refuse(load, change, words):
    with pytest.raises(Tez2GspnError, match=f"c.xml.*{re.escape(words)}"):
        load(TWO | change)


def test_no_other_file_is_opened_or_taken_for_it(load, save):
    include = '<include xmlns="http://www.w3.org/2001/XInclude" href="x.uml"/>'
    with pytest.raises(Tez2GspnError, match="includes another file"):
        load(TWO, more=include)
    with pytest.raises(Tez2GspnError, match="Fair Scheduler"):
        tez2gspn.load(save(MODEL), together=True, queues=save("<allocations/>", "f.xml"))


def test_a_class_must_name_a_queue_of_the_file(cli):
    file = SAMPLES / "sharing" / "capacity-scheduler.xml"
    outcome = cli("check", CASES / "cluster" / "long.uml", "--together", "--queues", file)
    assert "--set long.queue=adhoc" in outcome.err
    sample = cli("check", SAMPLES / "sharing", "--together", "--queues", file)
    assert (sample.status, sample.err) == (0, "")


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("yarn.scheduler.capcity.root.a.maximum-capacity", f"start its name with {PREFIX}"),
        ("root.user-limit-factor", "YARN ignores it on a parent queue"),
        ("yarn.scheduler.maximum-allocation-mb", ""),
    ],
)
def test_a_property_that_yarn_would_not_read_is_told_of(load, key, words):
    warnings = load({**TWO, key: 40}).warnings
    assert [words in warning for warning in warnings] == [True] * bool(words)


def test_yarn_site_switches_preemption_on_and_a_setting_wins_over_it(save):
    site = {
        "yarn.resourcemanager.scheduler.monitor.enable": "true",
        "yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval": 15000,
        "yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor": 1,
        "yarn.nodemanager.resource.memory-mb": 8192,
    }
    protected = TWO | {"root.disable_preemption": "true", "root.b.disable_preemption": "false"}
    files = [save(xml(protected), "c.xml"), save(xml(site), "site.xml")]
    paths, values = [save(MODEL, f"{n}.uml") for n in "xy"], {"x.queue": "a", "y.queue": "b"}
    mix = tez2gspn.load(paths, values, together=True, queues=files)
    assert mix.scheduling.preemption == Preemption(interval=15, termination_factor=1)
    assert ([queue.preemptable for queue in mix.in_use], mix.warnings) == ([False, True], ())
    off = tez2gspn.load(paths, values | {"preemption": 0}, together=True, queues=files)
    on = tez2gspn.load(paths, values | {"preemption": 1}, together=True)
    assert (off.scheduling.preemption, on.scheduling.preemption) == (None, Preemption())


def test_a_created_leaf_has_its_parents_template(load):
    creating = {
        "root.queues": "a,b",
        "root.a.capacity": "1w",
        "root.b.capacity": "3w",
        "root.b.auto-queue-creation-v2.enabled": "true",
        "root.*.auto-queue-creation-v2.template.maximum-capacity": 90,
        "root.b.auto-queue-creation-v2.leaf-template.maximum-capacity": 80,
    }
    mix = load(creating, "b.ann", "root.b.bob", **{"queue.ann.ordering": "fair"})
    assert (shares(mix), mix.warnings) == ([(37.5, 80, 100)] * 2, ())
    assert [(q.name, q.ordering) for q in mix.in_use] == [("ann", "fair"), ("bob", "fifo")]


def test_an_ambari_blueprint_is_read_without_its_flags(save):
    properties = {PREFIX + key: value for key, value in TWO.items()}
    flags = {"final": {f"{PREFIX}root.a.capacity": "true"}}
    text = json.dumps(
        {"configurations": [{"properties": properties, "properties_attributes": flags}]}
    )
    mix = tez2gspn.load(save(MODEL), {"queue": "a"}, together=True, queues=save(text, "b.json"))
    assert mix.in_use[0].capacity == 30


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a=1\nroot.queues a,b", r"q:2: .* is no NAME=VALUE"),
        ('[{"Properties":\n}]', "q:2: it is no JSON"),
        ("[" * 100_000, "it is no JSON"),
        ("[]", "no property of YARN's"),
    ],
    ids=["lines", "json", "deep", "empty"],
)
def test_another_form_that_is_damaged(save, text, words):
    with pytest.raises(Tez2GspnError, match=words):
        tez2gspn.load(save(MODEL), together=True, queues=save(text, "q"))
