import gzip

import pytest
from log_checks import FAULTS, PLAIN, YARN, facts, read
from log_formats import DATA, JHIST, yarn_logs_of_hadoop_2
from logbook import SECRET

from tez2gspn.support.errors import Tez2GspnError

HISTORY = "history.txt.appattempt_1_0001_000001"
OTHERS = {"stderr": b"", "stdout": b'{"entity": "%b"}' % SECRET.encode(), "syslog": b"\xff\n"}
# Hadoop 3.4.1 printed this, around the history in non-latin-sql.
HADOOP_3 = (DATA / "hadoop" / "yarn-logs.txt").read_bytes()
CLIENT = b"23/11/14 22:13:20 INFO client.RMProxy: Connecting to ResourceManager\n"


@pytest.mark.parametrize(
    "content",
    [
        HADOOP_3,
        CLIENT + HADOOP_3,
        HADOOP_3.replace(b"\n", b"\r\n"),
        HADOOP_3.decode("latin-1").replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(HADOOP_3),
    ],
    ids=["as printed", "after the client's lines", "Windows", "PowerShell", "gzip"],
)
def test_hadoop_3_gives_the_history_among_the_other_logs(save, content):
    assert facts(read(save(content, "log"))) == facts(read(FAULTS / "non-latin-sql"))


@pytest.mark.parametrize(
    "trailer", [b"", b"End of LogType:%b\n", b"\nEnd of LogType:%b\n"], ids=["2.6", "2.7", "2.8"]
)
def test_hadoop_2_gives_a_real_history_among_the_other_logs(save, trailer):
    real = YARN / "cold-chain.txt.gz"
    master = {"gc.log": b"no newline", HISTORY: gzip.decompress(real.read_bytes()), **OTHERS}
    log = yarn_logs_of_hadoop_2(OTHERS, master, OTHERS, trailer=trailer)
    assert facts(read(save(log, "log"))) == facts(read(real))


def test_the_histories_of_two_masters_are_joined(save):
    masters = [{p.name: p.read_bytes()} for p in sorted((FAULTS / "am-restart/logs").iterdir())]
    log = save(yarn_logs_of_hadoop_2(*reversed(masters)), "log")
    assert facts(read(log)) == facts(read(FAULTS / "am-restart"))


def test_output_with_no_history_says_where_else_to_look(save):
    with pytest.raises(Tez2GspnError, match=r"no history\.txt .* tez\.history\.logging\.proto"):
        read(save(yarn_logs_of_hadoop_2(OTHERS), "log"))


def test_a_history_that_yarn_cut_short_is_named(save):
    (run,), warnings = read(save(yarn_logs_of_hadoop_2({HISTORY: PLAIN[:-30]} | OTHERS), "log"))
    assert (run.status, f"log/{HISTORY}:" in warnings, "truncated" in warnings) == ("", True, True)


def test_with_no_trailer_a_history_may_follow_another_at_once(save):
    masters = {p.name: p.read_bytes() for p in (FAULTS / "am-restart/logs").iterdir()}
    log = save(yarn_logs_of_hadoop_2(masters, trailer=b""), "log")
    assert facts(read(log)) == facts(read(FAULTS / "am-restart"))


@pytest.mark.parametrize(
    "content",
    [HADOOP_3, CLIENT + HADOOP_3, PLAIN, JHIST.read_bytes()],
    ids=["yarn logs", "after the client's lines", "simple", "jhist"],
)
def test_lines_that_end_in_a_carriage_return_alone_are_named_as_the_cause(save, content):
    with pytest.raises(Tez2GspnError, match="end in a carriage return alone; convert it with tr"):
        read(save(content.replace(b"\n", b"\r"), "log"))
