"""Which of Tez's and MapReduce's counters go in which column of `run.Counters`."""

from collections.abc import Iterable, Mapping
from typing import Any

from tez2gspn.history.run import Counters

_FILE_SYSTEMS = "HDFS", "VIEWFS", "WEBHDFS", "MAPRFS", "OFS", "O3FS", "ALLUXIO"
_OBJECT_STORES = "S3", "S3A", "S3N", "GS", "ABFS", "ABFSS", "WASB", "WASBS", "ADL", "OSS", "COSN"
_NAMES = {
    "split_bytes": ["INPUT_SPLIT_LENGTH_BYTES"],
    "read_bytes": [f"{scheme}_BYTES_READ" for scheme in (*_FILE_SYSTEMS, *_OBJECT_STORES)],
    "object_bytes": [f"{scheme}_BYTES_READ" for scheme in _OBJECT_STORES],
    "shuffle_bytes": ["SHUFFLE_BYTES", "REDUCE_SHUFFLE_BYTES"],
    "input_records": ["INPUT_RECORDS_PROCESSED", "MAP_INPUT_RECORDS"],
    "reduce_input_records": ["REDUCE_INPUT_RECORDS"],
    "reduce_input_groups": ["REDUCE_INPUT_GROUPS"],
    "output_records": ["OUTPUT_RECORDS", "MAP_OUTPUT_RECORDS", "REDUCE_OUTPUT_RECORDS"],
    "output_bytes": ["OUTPUT_BYTES", "MAP_OUTPUT_BYTES"],
    "spilled_records": ["SPILLED_RECORDS"],
    "extra_spills": ["ADDITIONAL_SPILL_COUNT"],
    "cpu": ["CPU_MILLISECONDS"],
    "garbage_collection": ["GC_TIME_MILLIS"],
    "merge_phase": ["MERGE_PHASE_TIME"],
    "physical_memory_bytes": ["PHYSICAL_MEMORY_BYTES"],
    "remote": ["RACK_LOCAL_TASKS", "OTHER_LOCAL_TASKS"],
}
_COLUMNS = {
    name: [at for at, column in enumerate(Counters._fields) if name in _NAMES[column]]
    for names in _NAMES.values()
    for name in names
}
# Other groups repeat these names: Tez can add one for each input and output.
_GROUPS = ".TaskCounter", ".DAGCounter", ".FileSystemCounter", ".Task$Counter", "FileSystemCounters"
IN_MILLISECONDS = "cpu", "garbage_collection", "merge_phase"


def totals(groups: Iterable[Mapping[str, Any]], keys: tuple[str, str, str, str]) -> list[float]:
    """An attempt's counters. `keys` find a group's name and counters, and their name and value."""
    group_name, counters, name, value = keys
    row = [0.0] * len(_NAMES)
    for group in groups:
        if group[group_name].endswith(_GROUPS):
            for counter in group[counters]:
                for column in _COLUMNS.get(counter[name], ()):
                    row[column] += counter[value]
    return row
