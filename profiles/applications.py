"""Stereotype applications, indexed by element and read through the table of tags."""

from collections import defaultdict
from dataclasses import replace

from tez2gspn.metamodels.expressions import Value
from tez2gspn.metamodels.uml.subset import UmlObject
from tez2gspn.metamodels.uml.xmi import PapyrusResource
from tez2gspn.profiles.stereotypes import STEREOTYPES, Stereotype, Tagged
from tez2gspn.support.errors import Problems, Source, nearest

# MARTE's tags that would bear on a real job's time, each with what stands for it here.
_UNMODELLED = {
    **dict.fromkeys(
        ("msgSize", "commTxOvh", "commRcvOvh"), "give the time to fetch as a TezEdge's hostDemand"
    ),
    **dict.fromkeys(
        ("schedPolicy", "otherSchedPolicy", "schedule", "isPreemptible"),
        "tasks are served by depth, and then by their vertex's priority",
    ),
    **dict.fromkeys(
        ("clockOvh", "servDemand", "servCount", "duration"), "count any time in a hostDemand"
    ),
    **dict.fromkeys(("allocatedMemory", "usedMemory"), "give a vertex its memory"),
    **dict.fromkeys(("interOccT", "generator", "trace"), "give a GaWorkloadEvent a pattern"),
}


class Applications:
    def __init__(self, resource: PapyrusResource, problems: Problems) -> None:
        self._resource = resource
        self._problems = problems
        self._applied: dict[tuple[UmlObject, str], list[UmlObject]] = defaultdict(list)
        ours = {stereotype.name for stereotype in STEREOTYPES}
        for application in resource.applications:
            if application.base is not None:
                self._applied[application.base, application.stereotype].append(application)
            elif application.stereotype in ours and application in resource.faults:
                problems.add_errors(resource.faults[application])
            elif application.stereotype in ours:
                problems.warn(
                    resource.source(application),
                    "the element that it was applied to is gone, so it is ignored",
                    "delete it",
                )

    def has(self, element: UmlObject, stereotype: Stereotype) -> bool:
        return (element, stereotype.name) in self._applied

    def read(self, element: UmlObject, stereotype: Stereotype, name: str = "") -> Tagged:
        """The element's tags of this stereotype; `name` replaces its own in messages."""
        source = self._resource.source(element)
        source = replace(source, element=name or source.element)
        values: dict[str, list[Value]] = defaultdict(list)
        for application in self._applied.get((element, stereotype.name), ()):
            for tag in application.tag:
                where = replace(source, line=self._resource.source(tag).line)
                text = tag.value.strip()
                if text.lower() in ("", "null"):  # what Papyrus leaves of a cleared field
                    continue
                if tag.name not in stereotype.spellings:
                    self._unread(stereotype, tag.name, text, where)
                    continue
                same = values[stereotype.spellings[tag.name]]
                if not any(value.text == text for value in same[:8]):
                    same.append(Value(text, tag.name, where))
        for tag in stereotype.tags:
            if not tag.many and len(values.get(tag.name, ())) > 1:
                first, second, *_ = values[tag.name]
                self._problems.error(
                    second.source,
                    f"{second.tag} contradicts {first.tag} on line {first.source.line}",
                    "keep one",
                )
        return Tagged(source.element, source, {k: tuple(v) for k, v in values.items()})

    def _unread(self, stereotype: Stereotype, tag: str, text: str, where: Source) -> None:
        if tag not in stereotype.inert:
            match = nearest(tag, stereotype.spellings, cutoff=0)
            self._problems.warn(
                where,
                f"the tag {tag} of {stereotype.name} is not read",
                f"did you mean {stereotype.spellings[match]}?" if match else "",
            )
        elif "calc" in text.lower() or "req" in text.lower():
            self._problems.warn(
                where,
                f"{tag} is not computed for a {stereotype.name}",
                "ask for respT and throughput on the scenario, and utilization on a host",
            )
        elif tag in _UNMODELLED:
            self._problems.warn(where, f"{tag} is not modelled, so it is ignored", _UNMODELLED[tag])
