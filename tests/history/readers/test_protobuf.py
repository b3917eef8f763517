import shutil
import zlib

import pytest
from log_checks import PLAIN, YARN, facts, model_text, read, records
from log_formats import (
    field,
    protobuf_event,
    protobuf_history,
    sequence_file,
    sequence_header,
    sequence_record,
)
from logbook import SECRET

from tez2gspn.history.importing import import_logs
from tez2gspn.support import limits
from tez2gspn.support.errors import Tez2GspnError

BOTH = YARN / "protobuf" / "both-formats"
WHOLE = protobuf_history(records())


def dag_file(folder, number):
    (path,) = folder.glob(f"dag_data/*/dag_*_{number}_1")
    return path


@pytest.mark.parametrize("dag", ["1", "2"])
@pytest.mark.parametrize("name", ["both-formats", "hive-4.1"])
def test_a_real_run_gives_the_same_model_as_from_simple_history(name, dag):
    expected, folder = model_text(YARN / f"{name}.txt.gz", dags=[dag]), YARN / "protobuf" / name
    assert model_text(folder, dags=[dag]) == expected
    assert model_text(dag_file(folder, dag)) == expected
    assert model_text(folder / "dag_data", dags=[dag]) == expected


@pytest.mark.parametrize("name", ["both-formats", "hive-4.1"])
def test_a_real_run_gives_the_same_record_as_from_simple_history(name):
    # Simple history has no queue, and protobuf has no container that stopped between two DAGs.
    apart = "source", "files", "format", "queue", "names", "stopped"
    ours, warnings = read(YARN / "protobuf" / name)
    assert facts(ours, apart) == facts(read(YARN / f"{name}.txt.gz")[0], apart)
    assert (len(ours), warnings) == (2, "")


def test_a_run_that_is_there_in_both_formats_counts_once():
    imported = import_logs([BOTH, YARN / "both-formats.txt.gz"], ["2"])
    assert imported.sketch == import_logs([BOTH], ["2"]).sketch


def test_the_settings_are_found_under_another_date_and_missed_aloud(tmp_path):
    copy = shutil.copytree(BOTH, tmp_path / "sys.db")
    (day,) = (copy / "app_data").iterdir()
    day.rename(day.with_name("date=2026-12-01"))
    assert import_logs([dag_file(copy, 1)]).runs[0].run.settings == read(BOTH)[0][0].settings != {}
    shutil.rmtree(copy / "app_data")
    (warning,) = import_logs([dag_file(copy, 1)]).warnings
    assert "its settings are missing" in warning


def test_a_file_that_was_split_after_the_dags_start_is_joined(save):
    save(protobuf_history(records()[:3]), "in/dag_1_0001_1_1")
    rest = save(protobuf_history(records()[3:]), "in/dag_1_0001_1_1_1")
    assert model_text(rest.parent) == model_text(save(PLAIN, "plain"))


def test_hives_own_query_log_beside_it_raises_no_alarm(save):
    query = field(1, "QUERY_SUBMITTED") + field(2, "hive_1") + field(3, 7) + field(10, SECRET)
    save(sequence_file([query + field(50, field(1, "QUERY"))]), "sys.db/query_data/hive_1")
    save(b"crc\0", "sys.db/dag_data/.dag_1_0001_1_1.crc")
    runs, warnings = read(save(WHOLE, "sys.db/dag_data/dag_1_0001_1_1").parents[1])
    assert (len(runs), warnings) == (1, "")


def test_a_long_value_and_an_unknown_field_are_read(save):
    events = [protobuf_event(record) for record in records()]
    extra = field(10, field(1, "k" * 200) + field(2, "v" * 20_000)) + field(40, "new")
    log = save(sequence_file(event + extra for event in events), "log")
    assert facts(read(log)) == facts(read(save(WHOLE, "whole")))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (sequence_header("SnappyCodec"), "another codec than DefaultCodec"),
        (sequence_header(in_blocks=True), "compressed in blocks"),
        (WHOLE.replace(b"ProtoMessageW", b"OtherMessageW"), "not Tez's protobuf history"),
        (WHOLE[:60], "truncated or damaged in its header"),
        (sequence_header(), "no event yet; copy it again once its DAG has ended"),
    ],
    ids=["snappy", "blocks", "foreign", "cut", "still open"],
)
def test_what_cannot_be_read_is_refused_by_name(save, content, words):
    with pytest.raises(Tez2GspnError, match=words):
        read(save(content, "dag_1_0001_1_1"))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (WHOLE[:-9], "truncated in the middle of a record"),
        (WHOLE[:-1] + b"?", "1 damaged record"),
        (WHOLE[::-1].replace(b"\3\2\1\0\xff", b"\3\2\1\1\xff", 1)[::-1], "read only up to there"),
    ],
    ids=["cut", "checksum", "marker"],
)
def test_damage_at_the_end_costs_only_the_end(save, content, words):
    (run,), warnings = read(save(content, "log"))
    assert (run.status, words in warnings) == ("", True)
    assert run.vertices["Reducer 2"].tasks.winner.tolist() == [0]


def test_records_that_inflate_past_the_limit_are_refused(save, monkeypatch):
    monkeypatch.setattr(limits, "LOG_BYTES", 2**20)
    value = zlib.compress(bytes(2**19))
    log = WHOLE + 3 * (len(value).to_bytes(4) + bytes(4) + value)
    with pytest.raises(Tez2GspnError, match="unpacks to more than the limit"):
        read(save(log, "log"))


def test_a_record_without_its_checksum_is_not_trusted(save):
    value = sequence_record(protobuf_event(records()[-1]))[8:-4]
    log = protobuf_history(records()[:-1]) + len(value).to_bytes(4) + bytes(4) + value
    (run,), warnings = read(save(log, "log"))
    assert (run.status, "1 damaged record" in warnings) == ("", True)


def test_the_settings_are_the_applications_even_if_their_event_names_a_master(save):
    launched, *rest = map(protobuf_event, records())
    log = sequence_file([launched + field(5, "appattempt_1_0001_000001"), *rest])
    assert read(save(log, "log"))[0][0].settings == {"tez.task.resource.memory.mb": 2048}
