"""The formats by name, and which reader a file needs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tez2gspn.formats import dice, dot, export, greatspn, iso, line, pipe, pnml, pnpro
from tez2gspn.formats.assembly import Assembly
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.net import Net
from tez2gspn.support import limits
from tez2gspn.support.errors import NOWHERE, suggest
from tez2gspn.support.files import most_of_net
from tez2gspn.support.reading import local_name, read_xml

Files = dict[Path, bytes | None]


@dataclass(frozen=True)
class Format:
    """`capabilities` is None where the format holds any net as it is."""

    suffix: str
    files: Callable[[Net, Path], Files]
    capabilities: export.Capabilities | None = None


def _one(write: Callable[[Net], bytes]) -> Callable[[Net, Path], Files]:
    return lambda net, path: {path: write(net)}


def _greatspn(net: Net, path: Path) -> Files:
    name = path.stem if path.suffix.lower() in greatspn.SUFFIXES else path.name
    paths = (path.with_name(name + suffix) for suffix in greatspn.SUFFIXES)
    return dict(zip(paths, greatspn.write(net), strict=True))


FORMATS = {
    "pnml": Format(".pnml", _one(pnml.write)),
    "dice": Format(".dice.pnml", _one(lambda net: iso.write(net, dice.DIALECT)), dice.CAPABILITIES),
    "pipe": Format(".xml", _one(pipe.write), pipe.CAPABILITIES),
    "line": Format(".line.pnml", _one(line.write), line.CAPABILITIES),
    "pnpro": Format(".pnpro", _one(pnpro.write), pnpro.CAPABILITIES),
    "greatspn": Format(".net", _greatspn, greatspn.CAPABILITIES),
    "dot": Format(".dot", _one(dot.write)),
}


def render(net: Net, to: str, path: Path) -> tuple[Files, tuple[str, ...]]:
    """The files to write, the main one first, and any warnings."""
    if to not in FORMATS:
        raise NOWHERE.error(f"there is no format {to}", suggest(to, FORMATS))
    capabilities = FORMATS[to].capabilities
    net, warnings = export.fitted(net, capabilities) if capabilities else (net, ())
    files = FORMATS[to].files(net, path)
    if any(len(content or b"") > limits.NET_BYTES for content in files.values()):
        fault = f"its net is larger than the limit of {limits.NET_BYTES >> 20} MB"
        raise net.source.error(fault, "use fewer vertices, edges or lanes")
    return files, warnings


def is_net(path: Path) -> bool:
    return path.suffix.lower() in (".pnml", ".xml", ".pnpro", *greatspn.SUFFIXES)


def read(path: Path, settings: Settings, name: str | None = None) -> tuple[Net, list[str]]:
    """The net, and the names of the constants that `settings` can fill. `name` picks a net."""
    if path.suffix.lower() in greatspn.SUFFIXES:
        path = path if path.suffix.lower() == ".net" else path.with_suffix(".net")
        assembly = Assembly(path, settings, name)
        net = greatspn.read(path, assembly)
    else:
        assembly, root = Assembly(path, settings, name), read_xml(path, most_of_net(path))
        if local_name(root) == "project":
            net = pnpro.read(root, assembly)
        elif local_name(root) == "pnml":
            net = pnml.read(root, assembly)
        else:
            is_model = local_name(root) in ("XMI", "Model")
            remedy = "run a model with `tez2gspn MODEL`" if is_model else "give PNML, PNPRO or .net"
            raise assembly.at(root).error("the file holds no net", remedy)
    return net, sorted(assembly.constants)
