"""Compression, archives, folders and standard input."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile

import pytest
from log_checks import PLAIN, facts, read, records
from log_formats import BINARY_JHIST, protobuf_history, tarred, yarn_logs_of_hadoop_2, zipped
from logbook import simple_history

from tez2gspn.history.readers.recognizing import looks_like_a_log
from tez2gspn.support import limits
from tez2gspn.support.errors import Tez2GspnError

LOGS = {
    "simple": PLAIN,
    "protobuf": protobuf_history(records()),
    "jhist": BINARY_JHIST.read_bytes(),
    "yarn logs": yarn_logs_of_hadoop_2({"history.txt": PLAIN}),
}
PACKINGS = {
    "none": bytes,
    "gzip": gzip.compress,
    "two gzips in a row": lambda data: gzip.compress(data[:999]) + gzip.compress(data[999:]),
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zip": lambda data: zipped({"d/": b"", "d/log": data, "__MACOSX/d/._log": b"\0\5"}),
    "tar": lambda data: tarred({"./d/log": data}),
    "tar.gz": lambda data: gzip.compress(tarred({"log": data})),
    "nested": lambda data: bz2.compress(tarred({"a.zip": zipped({"b.gz": gzip.compress(data)})})),
}
TWO = {"first": PLAIN, "second": simple_history(records(dag=2))}


def ids(runs):
    return [run.id for run in runs]


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("log", LOGS)
def test_every_packing_gives_the_same_run_from_a_file_or_a_pipe(save, monkeypatch, log, packing):
    expected, content = facts(read(save(LOGS[log], "plain"))), PACKINGS[packing](LOGS[log])
    assert expected[0]
    assert facts(read(path := save(content, "packed"))) == expected
    assert looks_like_a_log(path)
    out, into = os.pipe()
    os.write(into, content)
    os.close(into)
    with os.fdopen(out) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe)
        assert facts(read("-")) == expected


def test_an_empty_or_closed_standard_input_says_so(monkeypatch):
    for stdin, words in (io.TextIOWrapper(io.BytesIO()), "is empty"), (None, "no log is piped"):
        monkeypatch.setattr(sys, "stdin", stdin)
        with pytest.raises(Tez2GspnError, match=f"^standard input: .*{words}"):
            read("-")


@pytest.mark.parametrize("packing", [name for name in PACKINGS if name != "none"])
def test_a_log_that_unpacks_past_the_limit_is_refused(save, monkeypatch, packing):
    monkeypatch.setattr(limits, "LOG_BYTES", 2**17)
    with pytest.raises(Tez2GspnError, match="log: the log unpacks to more than the limit"):
        read(save(PACKINGS[packing](PLAIN + (b" " * 999 + b"\n") * 200), "log"))


def test_the_limit_is_on_all_the_files_of_an_archive(save, monkeypatch):
    monkeypatch.setattr(limits, "LOG_BYTES", 10 * len(PLAIN))
    archive = zipped({str(number): gzip.compress(PLAIN) for number in range(11)})
    with pytest.raises(Tez2GspnError, match="unpacks to more than the limit"):
        read(save(archive, "log"))


def test_packing_without_end_is_refused(save):
    content = PLAIN
    for _ in range(9):
        content = gzip.compress(content)
    with pytest.raises(Tez2GspnError, match="nest too deeply"):
        read(save(content, "log"))


@pytest.mark.parametrize("packing", [name for name in PACKINGS if name != "none"])
def test_no_cut_is_passed_in_silence(save, packing):
    content = PACKINGS[packing](PLAIN).rstrip(b"\0")
    for size in range(300, len(content), 53):
        try:
            said = read(save(content[:size], "log"))[1]
        except Tez2GspnError as error:
            said = str(error)
        assert "truncated" in said or "is empty" in said, size


@pytest.mark.parametrize("harm", [lambda rest: b"", lambda rest: rest[:900], bytes.upper])
def test_the_files_before_the_damage_in_a_tar_are_kept(save, harm):
    content = tarred(TWO)
    second = content.index(b"second")
    runs, warnings = read(save(content[:second] + harm(content[second:]), "a.tar"))
    assert ids(runs) == ["dag_1_0001_1"]
    assert "a.tar: the archive is truncated or damaged" in warnings


def test_a_tar_that_fails_its_gzips_checksum_is_refused(save):
    content = gzip.compress(tarred(TWO) + bytes(2**18), compresslevel=0)
    with pytest.raises(Tez2GspnError, match="damaged"):
        read(save(content.replace(b"17000", b"18000", 1), "a.tgz"))


def test_a_damaged_file_in_a_zip_costs_only_that_file(save):
    content = zipped(TWO, zipfile.ZIP_STORED).replace(b"17000", b"18000", 1)
    runs, warnings = read(save(content, "a.zip"))
    assert ids(runs) == ["dag_1_0001_2"]
    assert "a.zip/first: the archive is truncated, damaged or encrypted, so it is" in warnings


def test_each_file_of_a_folder_that_is_not_used_is_named(save):
    folder = save(PLAIN, "in/deep/er/history.txt").parents[2]
    others = {
        "empty": b"",
        "notes.txt": b"hello",
        "to-do.json": b'{"tasks": [{"id": 1}]}',
        "events.jsonl": b'{"events": []}\n',
        "hive-site.xml": b"<configuration/>",
        "bad.gz": b"\x1f\x8bbad, and no gzip",
        "bad.jhist": b"Avro-Json\n",
    }
    for name, content in others.items():
        save(content, f"in/{name}")
    (folder / "broken").symlink_to("nowhere")
    os.mkfifo(folder / "pipe")
    runs, warnings = read(folder)
    named = [line.partition(":")[0] for line in warnings.splitlines() if "passed over" in line]
    assert len(runs) == 1
    assert sorted(named) == sorted(str(folder / name) for name in (*others, "broken", "pipe"))


def test_links_are_followed_once(save):
    folder = save(TWO["first"], "in/history.txt").parent
    (folder / "elsewhere").symlink_to(save(TWO["second"], "out/history.txt").parent)
    (folder / "loop").symlink_to(folder)
    runs, warnings = read(folder, folder / "history.txt")
    assert (ids(runs), warnings) == (["dag_1_0001_1", "dag_1_0001_2"], "")


def test_very_many_foreign_files_are_one_warning(save):
    for number in range(30):
        save(b"INFO started", f"in/container_{number:02}/syslog")
    runs, warnings = read(save(PLAIN, "in/container_01/history.txt").parents[1])
    assert (len(runs), len(warnings.splitlines())) == (1, 1)
    assert warnings.startswith("30 files are no history logs, and are passed over: ")
    assert "container_00/syslog" in warnings


@pytest.mark.parametrize(
    ("head", "words"), [(b"(\xb5/\xfd", "zstd -d"), (b"7z\xbc\xaf'\x1c", "7z x")]
)
def test_a_packing_that_is_not_read_is_named(cli, save, head, words):
    assert words in cli("advise", save(head + bytes(40), "history.txt.packed")).err
