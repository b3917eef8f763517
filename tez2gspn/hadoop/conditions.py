"""Who may set a property, when it acts, and for which jobs it is meant.

This is from the source of Hive 2.3, 3.1 and 4.0, and of Tez 0.9 and 0.10.
"""

import re
from collections.abc import Iterable, Iterator

from tez2gspn.hadoop import properties as p
from tez2gspn.hadoop.frameworks import HIVE, MAPREDUCE, Framework

_WHITELIST = re.compile(
    r"hive\.(auto|exec\.reducers|exec\.max|groupby|mapjoin|merge|prewarm|tez|vectorized)\."
    r"|mapred\.reduce\.|mapreduce\.(map|reduce)\.|tez\.(am|task|runtime)\."
)
_FOR_ONE_QUERY = (
    *(p.REDUCES, p.OLD_REDUCES, p.SPLIT_COUNT, p.SPLIT_MIN, p.SPLIT_MAX),
    *(p.FILE_SPLIT_MIN, p.FILE_SPLIT_MAX, p.HIVE_MEMORY, p.MAP_JOIN_SIZE),
)


def conditions(names: Iterable[str], framework: Framework, is_hive_4: bool) -> Iterator[str]:
    """A sentence for each thing that a user must know before setting these."""
    names, is_hive = list(names), framework is HIVE
    if any(name in _FOR_ONE_QUERY for name in names):
        whose = "query alone, and RESET it afterwards" if is_hive else "job alone"
        yield f"Set this for this {whose}: it suits only its data."
    if framework is MAPREDUCE:
        if names:
            yield "Under Hive, it reaches every stage of the query."
        return
    if late := [name for name in names if not p.of_a_query(name, is_hive_4)]:
        unless = "Before Hive 4, " * (is_hive and all(p.of_a_query(name, True) for name in late))
        yield f"{unless}Tez reads this when its master starts, so it needs a new session."
    if is_hive and not is_hive_4 and p.SLOW_START_MIN in names:
        yield "Those versions ignore it for a reducer with auto-parallelism."
    if is_hive and not all(map(_WHITELIST.match, names)):
        yield (
            "Under Ranger or SQL-standard authorization, an administrator must first add it to "
            "hive.security.authorization.sqlstd.confwhitelist.append."
        )
