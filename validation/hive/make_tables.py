"""Writes TPC-H as many small files, and the statements that declare it with exact statistics.

It runs in the bench's own environment, which has pyarrow and tpchgen-cli: make_tables.py FOLDER
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
from pyarrow import compute, csv, orc, parquet

SCALES = {1: 0.2, 2: 0.4, 4: 0.8}
# The files of each table at the smallest size. A table of one file stays so.
FILES = {
    "lineitem": 48,
    "orders": 12,
    "customer": 4,
    "part": 4,
    "supplier": 1,
    "nation": 1,
    "region": 1,
}
STORAGE = {"orc": "stored as orc", "text": "row format delimited fields terminated by '|'"}


def main(root: Path) -> None:
    statements = []
    for data, scale in SCALES.items():
        statements += [f"create database {form}_{data}" for form in STORAGE]
        for name, table in generate(scale, root):
            columns = ", ".join(f"{field.name} {hive_type(field.type)}" for field in table.schema)
            facts = list(statistics(table))
            for form, storage in STORAGE.items():
                folder = root / f"{form}_{data}" / name
                write(table, folder, form, FILES[name] * data if FILES[name] > 1 else 1)
                statements += [
                    f"use {form}_{data}",
                    f"create external table {name} ({columns}) {storage}"
                    f" location '{folder.as_uri()}'",
                    *(f"alter table {name} update statistics {fact}" for fact in facts),
                ]
    (root / "tables.sql").write_text("\n".join(statements) + "\n")


def generate(scale: float, root: Path):
    generator = Path(sys.executable).with_name("tpchgen-cli")
    with tempfile.TemporaryDirectory(dir=root) as raw:
        options = ["-q", "-s", str(scale), "-T", ",".join(FILES), "-o", raw]
        subprocess.run([generator, "parquet", *options], check=True)
        for name in FILES:
            table = parquet.read_table(Path(raw, f"{name}.parquet"))
            # The ORC writer knows no string views.
            fields = [
                (field.name, pa.string() if hive_type(field.type) == "string" else field.type)
                for field in table.schema
            ]
            yield name, table.cast(pa.schema(fields))


def hive_type(kind: pa.DataType) -> str:
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return {pa.int64(): "bigint", pa.int32(): "int", pa.date32(): "date"}.get(kind, "string")


def write(table: pa.Table, folder: Path, form: str, files: int) -> None:
    folder.mkdir(parents=True)
    rows = -(-len(table) // files)
    for number in range(files):
        part = table.slice(number * rows, rows).combine_chunks()
        file = folder / f"part-{number:04}.{form}"
        if form == "orc":
            orc.write_table(part, file, compression="zlib", dictionary_key_size_threshold=0.8)
        else:
            plain = csv.WriteOptions(include_header=False, delimiter="|", quoting_style="none")
            csv.write_csv(part, file, plain)


def statistics(table: pa.Table):
    """The ends of the statements that stand for ANALYZE, which would take minutes."""
    yield assignment({"numRows": len(table), "rawDataSize": table.nbytes})
    for name, column in zip(table.column_names, table.columns, strict=True):
        facts = {"numDVs": compute.count_distinct(column), "numNulls": 0}
        if column.type == pa.string():
            lengths = compute.utf8_length(column)
            facts |= {"avgColLen": compute.mean(lengths), "maxColLen": compute.max(lengths)}
        else:
            facts |= {"lowValue": compute.min(column), "highValue": compute.max(column)}
        yield f"for column {name} {assignment(facts)}"


def assignment(facts: dict) -> str:
    return "set (" + ", ".join(f"'{key}'='{value}'" for key, value in facts.items()) + ")"


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
