"""The formats by name, and which reader a file needs."""

from pathlib import Path

from tez2gspn.formats import pnml
from tez2gspn.formats.assembly import Assembly
from tez2gspn.metamodels.net import Net
from tez2gspn.metamodels.reading import local_name, read_xml
from tez2gspn.profiles.variables import Settings, require_known


def render(net: Net, to: str, path: Path) -> tuple[dict[Path, bytes | None], tuple[str, ...]]:
    return {path: pnml.write(net)}, ()


def read(path: Path, settings: Settings) -> Net:
    assembly, root = Assembly(path), read_xml(path)
    require_known(settings, ())
    if local_name(root) != "pnml":
        raise assembly.at(root).error("the file holds no net", "give a PNML file")
    return pnml.read(root, assembly)
