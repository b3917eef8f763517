"""The origin of an imported model: from its stereotypes or, in an older one, from its formulas."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tez2gspn.hadoop import laws
from tez2gspn.hadoop.frameworks import FRAMEWORKS, MAP
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.origin import Origin, VertexOrigin, roles_of
from tez2gspn.profiles.stereotypes import Tagged, tag_of
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import Problems, quoted, suggest


def read_origin(
    tagged: Tagged, vertices: Iterable[Tagged], declared: Settings, problems: Problems
) -> Origin:
    """`tagged` has the activity's TezOrigin, and `vertices` each action's TezVertexOrigin."""
    framework = _text(tagged, "framework").lower()
    if framework not in FRAMEWORKS:
        fault = f"its framework {quoted(framework)} is not known, and is taken to be tez"
        problems.warn(tagged.source, fault, suggest(framework, FRAMEWORKS))
        framework = "tez"
    own = {vertex.name: _of_vertex(vertex, declared, problems) for vertex in vertices}
    return with_values(
        Origin(framework, own, **_roles(Origin, tagged, declared, problems)), declared
    )


def with_values(origin: Origin, declared: Settings) -> Origin:
    derived = (name for name, value in declared.items() if variables.names_in(value.text))
    return replace(origin, logged=variables.values_of(declared), derived=frozenset(derived))


def _of_vertex(tagged: Tagged, declared: Settings, problems: Problems) -> VertexOrigin:
    count = None
    for value in tagged.tags.get("count", ()):
        with problems.noted(), variables.reading(value):
            count = laws.read_count(value.text)
    return VertexOrigin(
        **_roles(VertexOrigin, tagged, declared, problems),
        count=count,
        reads_table=_text(tagged, "readsTable").lower() == "true",
        heavy_key=_text(tagged, "heavyKey").lower() == "true",
        free_count=_text(tagged, "freeCount").lower() == "true",
    )


def _roles(
    kind: type[Origin] | type[VertexOrigin], tagged: Tagged, declared: Settings, problems: Problems
) -> dict[str, Any]:
    found = {}
    for role in roles_of(kind):
        for value in tagged.tags.get(tag_of(role), ()):
            if (name := value.text.removeprefix("$")) in declared:
                found[role] = name
            else:
                fault = f"its origin's {value.tag} is {quoted(value.text)}, which is not declared"
                problems.warn(value.source, fault, "give that tag the variable's present name")
    return found


def _text(tagged: Tagged, tag: str) -> str:
    return " ".join(value.text for value in tagged.tags.get(tag, ()))


# Releases 1.0 and 1.1 stored no origin, but each wrote its formulas in one way. A pattern of them
# has <role> where the variable of that role stands, whatever it is called by now.
_OF_TAGS = {
    "resMult": r"(?:min\()?<slots>",
    "nodes": "<nodes>",
    "memSize": r"\(expr=<node_memory>",
    "taskMemory": "<container_size>",
    "containerReuse": "<reuse>",
    "cntxtSwT": r".*\(1-<warm>\*",
    "failureProbability": r"(?:if\()?<failure_rate>",
    "minSrcFraction": "<slow_start>",
    "maxSrcFraction": r"max\(\$\w+, <slow_start_max>",
    "maxConcurrency": r".*if\(min\(<early_slots>",
    "parallelism": "<tasks>",
    "hostDemand": r"\(expr=<work>/",
}
_OF_VARIABLES = (
    ("container_size", r"\d+\*ceil\(<container_memory>"),
    ("slots", r"max\(1, floor\(<share>\*"),
    ("early_slots", r"floor\(\$\w+\*\(<early_share>"),
    ("work", r"\$\w+\*<fixed>\+[\d.]+\*<data>"),
    ("tasks", r".*floor\(<bytes>/<split_max>\)\+1, min\(floor\(\$\w+\*<split_waves>\)"),
    ("tasks", r".*, floor\(\$\w+/<split_min>\)\+1\)\)"),
    ("tasks", r"min\(<max_reducers>, ceil\([\d.]+\*\$\w+/<bytes_per_reducer>"),
)
_FACTS = "node_cores", "memory_used", "partial", "fit_error"


def recovered_origin(
    comment: str,
    scenario: Tagged,
    hosts: Sequence[Tagged],
    vertices: Sequence[Tagged],
    declared: Settings,
) -> Origin | None:
    """None unless release 1.0 or 1.1 imported the model."""
    is_of_1_1 = any(re.match(r"min\(\$\w+, 1\)\*max", _text(host, "resMult")) for host in hosts)
    if not (is_of_1_1 or re.match(r"Imported from .+\. Work is in seconds", comment)):
        return None
    found = {fact: fact for fact in _FACTS if fact in declared}
    for tagged in (scenario, *hosts):
        found |= _found(tagged, declared)
    framework = next((name for name in ("hive", "mapreduce") if name in declared), "tez")
    own = {}
    for vertex in vertices:
        found |= (roles := _found(vertex, declared))
        own[vertex.name] = _recovered_vertex(vertex.name, roles, framework, declared)
    roles_of_job: dict[str, Any] = {role: found.get(role, "") for role in roles_of(Origin)}
    return with_values(Origin(framework, own, **roles_of_job), declared)


def _found(tagged: Tagged, declared: Settings) -> dict[str, str]:
    found: dict[str, str] = {}

    def look(pattern: str, text: str) -> None:
        if match := re.match(re.sub(r"<(\w+)>", r"\\$(?P<\1>\\w+)", pattern), text):
            found.update({role: n for role, n in match.groupdict().items() if n in declared})

    for tag, pattern in _OF_TAGS.items():
        look(pattern, _text(tagged, tag))
    for role, pattern in _OF_VARIABLES:
        if role in found:
            look(pattern, declared[found[role]].text)
    return found


def _recovered_vertex(
    name: str, found: Mapping[str, str], framework: str, declared: Settings
) -> VertexOrigin:
    prefix = found.get("work", "").removesuffix("_work")
    unused = {role: f"{prefix}_{role}" for role in ("bytes", "fixed_known")}  # by any formula
    found = {role: each for role, each in unused.items() if each in declared} | dict(found)
    roles: dict[str, Any] = {role: found.get(role, "") for role in roles_of(VertexOrigin)}
    roles["data"] = ""  # what was found is the whole job's
    count = _recovered_count(declared[found["tasks"]].text) if "tasks" in found else None
    reads_table = name.startswith(MAP)
    if framework == "tez":
        is_lowered = isinstance(count, laws.Proportional) and count.most
        reads_table = isinstance(count, laws.Grouping | laws.Proportional) and not is_lowered
    return VertexOrigin(**roles, count=count, reads_table=reads_table)


def _recovered_count(text: str) -> laws.Count | None:
    if text.isdecimal():
        return laws.Fixed(int(text))
    if match := re.fullmatch(r"(?:min\((\d+), )?ceil\((\d+)\*\$\w+\)\)?", text):
        return laws.Proportional(int(match[2]), int(match[1] or 0))
    if match := re.fullmatch(r"min\(\$\w+, ceil\(([\d.]+)\*\$\w+/\$\w+\)\)", text):
        return laws.HiveReducers(float(match[1]))
    grouping = r"(?:min\(ceil\((\d+)\*\$\w+\), )?(?:ceil\((\d+)/(\d+)\*)?max\(floor\("
    if match := re.match(grouping, text):
        splits, made, wanted = int(match[1] or 0), int(match[2] or 1), int(match[3] or 1)
        return laws.Grouping(splits, wanted, made + 1 if ")))+1" in text else made)
    return None
