"""The queries of queries.sql."""

from pathlib import Path
from typing import NamedTuple


class Query(NamedTuple):
    """Statements that end in semicolons. The last is the one whose logs are kept."""

    name: str
    sql: str

    @property
    def statements(self) -> list[str]:
        lines = (line for line in self.sql.splitlines() if not line.lstrip().startswith("--"))
        return [" ".join(text.split()) for text in " ".join(lines).split(";") if text.strip()]


def _read(file: Path) -> dict[str, Query]:
    blocks = (block.split("\n", 1) for block in file.read_text().split("-- name: ")[1:])
    return {name: Query(name, sql) for name, sql in blocks}


QUERIES = _read(Path(__file__).with_name("queries.sql"))
