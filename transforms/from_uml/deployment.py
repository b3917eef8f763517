"""Which host runs a vertex."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from tez2gspn.metamodels.expressions import Value
from tez2gspn.metamodels.uml import subset as uml
from tez2gspn.metamodels.uml.subset import UmlObject
from tez2gspn.metamodels.uml.xmi import PapyrusResource
from tez2gspn.profiles.applications import Applications
from tez2gspn.profiles.stereotypes import CLUSTER, HOST, Tagged
from tez2gspn.support.errors import Problems, listed, quoted, suggest
from tez2gspn.support.names import Names


class Deployment:
    def __init__(
        self,
        resource: PapyrusResource,
        activity: UmlObject,
        applied: Applications,
        problems: Problems,
    ) -> None:
        self._resource, self._problems = resource, problems
        names = Names(numbered="{} ({})")
        self.hosts: dict[UmlObject, Tagged] = {}
        self._partitions: dict[UmlObject, list[UmlObject]] = defaultdict(list)
        self._carriers: dict[UmlObject, list[UmlObject]] = defaultdict(list)
        self._bearing: dict[str, list[UmlObject]] = defaultdict(list)
        for element in resource.elements:
            self._index(element)
            if applied.has(element, HOST):
                name = names.unique(uml.name_of(element) or "host")
                host = applied.read(element, HOST, name)
                of_cluster = applied.read(element, CLUSTER, name).tags
                self.hosts[element] = replace(host, tags={**host.tags, **of_cluster})
            elif applied.has(element, CLUSTER):
                fault = "it has YarnCluster, but is no GaExecHost"
                problems.error(resource.source(element), fault, "apply both to the same device")
        if not self.hosts:
            problems.add_errors(resource.fragments)
            problems.warn(
                resource.source(activity),
                "the model has no GaExecHost, so the job runs on unlimited cores",
                "apply it to a device, and set resMult",
            )

    def host_of(self, action: UmlObject, vertex: Tagged) -> Tagged | None:
        if "host" in vertex.tags:
            return self._named(vertex.tags["host"][0])
        partitions = [*getattr(action, "inPartition", ()), *self._partitions[action]]
        found = (
            self._by_partition(partitions)
            or self._running([action, *self._bearing[uml.name_of(action)]])
            or self.hosts
        )
        if len(found) > 1:
            raise vertex.source.error(
                f"it could run on any of {listed(self.hosts[host].name for host in found)}",
                "put it in one partition that represents its host, or set its host tag",
            )
        for host in found:
            self._problems.add_errors(self._resource.faults.get(host, ()))
        return next((self.hosts[host] for host in found), None)

    def _index(self, element: UmlObject) -> None:
        """Note what carries what: a node its artifacts, an artifact what it manifests."""
        owner = element.eContainer()
        if uml.is_a(element, "ActivityPartition"):
            for node in element.node:
                self._partitions[node].append(element)
        elif uml.is_a(element, "Artifact") and uml.name_of(element):
            self._bearing[uml.name_of(element)].append(element)
        elif uml.is_a(element, "Deployment", "Manifestation"):
            # Real files get `client` wrong, so it counts only where no carrier owns the link.
            owned = not uml.is_a(owner, "Package") or uml.is_a(owner, "Component")
            carriers = [owner] if owned else [*element.client, getattr(element, "location", None)]
            carried = [*element.supplier, *getattr(element, "deployedArtifact", ())]
            for one in [*carried, getattr(element, "utilizedElement", None), element]:
                if one is not None:
                    self._carriers[one] += [c for c in carriers if c is not None]
                    if uml.name_of(one):
                        self._bearing[uml.name_of(one)].append(one)
        elif uml.is_a(element, "Property") and element.type is not None:
            self._carriers[element].append(element.type)
        elif uml.is_a(element, "InstanceSpecification"):
            self._carriers[element] += element.classifier

    def _named(self, tag: Value) -> Tagged:
        """DICE's profile saves the id of the host's stereotype application; ours, its name."""
        target = self._resource.find(tag.text)
        element = getattr(target, "base", target)
        if element in self.hosts:
            return self.hosts[element]
        by_name = {host.name: host for host in self.hosts.values()}
        if tag.text not in by_name:
            fault = f"its host {quoted(tag.text)} is no GaExecHost of this file"
            raise tag.source.error(fault, suggest(tag.text, by_name))
        return by_name[tag.text]

    def _by_partition(self, partitions: list[UmlObject]) -> dict[UmlObject, None]:
        """The hosts of the innermost partitions that lead to one."""
        outer = {parent for p in partitions for parent in list(uml.owners(p))[1:]}
        found: dict[UmlObject, None] = {}
        for partition in (p for p in partitions if p not in outer):
            for level in uml.owners(partition):
                represented = getattr(level, "represents", None)
                if hosts := self._running([represented]):
                    found |= hosts
                    break
        return found

    def _running(self, elements: Iterable[UmlObject | None]) -> dict[UmlObject, None]:
        """The nearest hosts above these elements, by deployment or else by ownership."""
        found: dict[UmlObject, None] = {}
        stack, seen = list(elements), set()
        while stack:
            element = stack.pop()
            if element is None or element in seen:
                continue
            seen.add(element)
            self._problems.add_errors(self._resource.faults.get(element, ()))
            if element in self.hosts:
                found[element] = None
            elif element in self._carriers:
                stack += self._carriers[element]
                if uml.is_a(element, "Property") and element.type not in self.hosts:
                    stack.append(element.eContainer())
            elif not uml.is_a(element.eContainer() or element, "Model", "Activity"):
                stack.append(element.eContainer())
        return found
