"""The settings of one query, which Hive's `query_data` and some of Tez's plans hold.

A Tez log otherwise has only the settings with which the session began.
"""

from collections.abc import Mapping

import orjson

from tez2gspn.hadoop.properties import of_a_query
from tez2gspn.history.readers.notes import Notes, digest, known_settings
from tez2gspn.history.readers.wire import texts

_EVENT_TYPE, _QUERY_ID, _OTHER_INFO = 1, 2, 50
_KEY, _VALUE = 1, 2


def note(message: bytes, notes: Notes) -> None:
    """Of a `HiveHookEventProto`. Other messages, such as a manifest's, are passed over."""
    fields = texts(message)
    if fields[_EVENT_TYPE] != [b"QUERY_SUBMITTED"]:
        return
    info = {pair[_KEY][0]: pair[_VALUE] for pair in map(texts, fields[_OTHER_INFO])}
    if config := info.get(b"CONF"):
        is_hive_4 = not b"".join(info.get(b"VERSION", ())).startswith((b"2", b"3"))
        key = query_key(fields[_QUERY_ID][0].decode())
        notes.queries[key] = own_settings(orjson.loads(config[0]), is_hive_4)


def query_key(caller: str) -> str:
    """What joins a query to its DAGs. Hive 4 adds the user to the id that it gives Tez."""
    return digest([caller.partition("_User:")[0]])


def own_settings(config: Mapping[str, object], is_hive_4: bool) -> dict[str, float]:
    """Only those that acted: Tez reads the others when its master starts."""
    return {k: value for k, value in known_settings(config).items() if of_a_query(k, is_hive_4)}
