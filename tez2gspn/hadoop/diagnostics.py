"""The known reasons for which attempts and jobs fail.

A diagnostic may quote a user's data, so all that is kept of it is which of these it matches.
"""

import re
from enum import Enum


class Cause(Enum):
    """Each has the words that Hadoop, Tez, Hive or the JVM use for it. The first to match wins."""

    CONTAINER_MEMORY = r"beyond (the ')?physical'? memory|exit ?(code|status)\W+(is )?-104"
    VIRTUAL_MEMORY = r"beyond (the ')?virtual'? memory|exit ?(code|status)\W+(is )?-103"
    MAP_JOIN_MEMORY = r"MapJoinMemoryExhaustion"
    SORT_BUFFER = r"io\.sort\.mb \d+ should be larger than 0|Invalid \S*io\.sort\.mb"
    HEAP = r"OutOfMemoryError|Java heap space|GC overhead limit"
    KILLED_BY_THE_SYSTEM = r"exit ?(code|status)\W+(is )?137"
    DISK = r"No space left on device|any valid local directory|DiskErrorException|NODE_DISK_ERROR"
    QUOTA = r"QuotaExceededException"
    TIMEOUT = r"Timed out after|TASK_HEARTBEAT_ERROR|NO_PROGRESS|no progress was reported"
    FETCH = r"too many fetch|MAX_FAILED_UNIQUE_FETCHES|ShuffleError|INPUT_READ_ERROR"
    NODE = r"\*lost\* node|NODE_FAILED|unusable node"
    PARTITIONS = r"too many dynamic partitions|Maximum was set to \d+ partitions"
    COUNTERS = r"LimitExceededException|Too many counters"
    CONTAINER_SIZE = r"InvalidResourceRequestException|more than the supported max"
    PERMISSION = r"AccessControlException|Permission denied"
    MISSING_BLOCK = r"BlockMissingException"
    MISSING_FILE = r"FileNotFoundException|Input path does not exist"
    MISSING_CLASS = r"ClassNotFoundException|NoClassDefFoundError|NoSuchMethodError"
    BAD_ROW = r"Runtime Error while processing (row|writable|vector)"
    KILLED_BY_A_USER = r"Kill (request )?(received )?from|killed by user|Kill job \S+ received"
    UNKNOWN = r""


_PATTERNS = {cause: re.compile(cause.value, re.IGNORECASE) for cause in Cause}
_LONGEST = 50_000


def cause_of(diagnostic: object) -> Cause:
    text = str(diagnostic)[:_LONGEST]
    return next(cause for cause, pattern in _PATTERNS.items() if pattern.search(text))
