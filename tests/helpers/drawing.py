"""Writes small Papyrus models as plain text, with none of the product's code."""

import tempfile
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import tez2gspn

SG = {"dataMovementType": "ScatterGather"}
BC = {"dataMovementType": "Broadcast"}
OO = {}
BARRIER = {"minSrcFraction": 1, "maxSrcFraction": 1}


def fixed(seconds):
    return f"(expr={seconds},unit=s,statQ=determ)"


def vertex(tasks, time, **tags):
    return {"parallelism": tasks, "hostDemand": time, **tags}


def draw(
    vertices,
    edges=None,
    hosts=4,
    scenario=None,
    context=(),
    workload=None,
    inside="",
    beside="",
    applied="",
):
    """`hosts` is a number of cores, or tags by name; a vertex's `on` names its host.

    An edge whose tags are None has no TezEdge. The last three take raw XML.
    """
    hosts = {"cluster": {"resMult": hosts}} if not isinstance(hosts, dict) else hosts
    ids = {name: f"v{n}" for n, name in enumerate(vertices)}
    body, applications = [], [apply("Tez:TezScenario", "job", scenario or {})]
    for n, ((source, target), tags) in enumerate((edges or {}).items()):
        ends = f'source="{ids.get(source, source)}" target="{ids.get(target, target)}"'
        body.append(f'<edge xmi:type="uml:ControlFlow" xmi:id="e{n}" {ends}/>')
        if tags is not None:
            applications.append(apply("Tez:TezEdge", f"e{n}", tags))
    devices = []
    for n, (name, tags) in enumerate(hosts.items()):
        members = " ".join(ids[v] for v in vertices if vertices[v].get("on") == name)
        links = f'node="{members}" represents="h{n}"'
        body.append(f'<group xmi:type="uml:ActivityPartition" xmi:id="p{n}" {links}/>')
        devices.append(
            f'<packagedElement xmi:type="uml:Device" xmi:id="h{n}" name={quoteattr(name)}/>'
        )
        applications.append(apply("GQAM:GaExecHost", f"h{n}", tags))
    for name, tags in vertices.items():
        body.append(
            f'<node xmi:type="uml:OpaqueAction" xmi:id="{ids[name]}" name={quoteattr(name)}/>'
        )
        applications.append(
            apply("Tez:TezVertex", ids[name], {k: v for k, v in tags.items() if k != "on"})
        )
    if context:
        applications.append(apply("GQAM:GaAnalysisContext", "job", {"context": list(context)}))
    if workload:
        applications.append(apply("GQAM:GaWorkloadEvent", "job", {"pattern": workload}))
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<xmi:XMI xmi:version="20131001" xmlns:xmi="http://www.omg.org/spec/XMI/20131001"'
        ' xmlns:uml="http://www.eclipse.org/uml2/5.0.0/UML"'
        ' xmlns:GQAM="http://www.eclipse.org/papyrus/GQAM/1"'
        ' xmlns:Tez="http://es.unizar.disco.dice/profiles/DTSM/Tez/1.0">',
        '<uml:Model xmi:id="model" name="Root">',
        '<packagedElement xmi:type="uml:Activity" xmi:id="job" name="Job">',
        *body,
        inside + "</packagedElement>",
        *devices,
        beside + "</uml:Model>",
        *applications,
        applied + "</xmi:XMI>",
    ]
    return "\n".join(lines)


def apply(stereotype, base, tags):
    single = "".join(
        f" {k}={quoteattr(str(v))}" for k, v in tags.items() if not isinstance(v, list)
    )
    many = "".join(
        f"\n<{k}>{escape(one)}</{k}>" for k, v in tags.items() if isinstance(v, list) for one in v
    )
    head = f'{stereotype} xmi:id="{stereotype[4:].strip(":")}.{base}" base_NamedElement="{base}"'
    return f"<{head}{single}>{many}</{stereotype}>"


def job_of(text, *arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.uml")
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return tez2gspn.load(path, *arguments, **options)
