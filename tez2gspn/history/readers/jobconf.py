"""The `_conf.xml` that holds the settings of a MapReduce job."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from tez2gspn.history.readers import sql
from tez2gspn.history.readers.notes import NoLogError, Notes, known_settings, recurring
from tez2gspn.history.readers.unpacking import LogFile
from tez2gspn.support import limits
from tez2gspn.support.errors import Problems, Source

NAME = "jobconf"

_ROOT = re.compile(rb"(\xef\xbb\xbf)?\s*<.*?(?<=<)configuration\b", re.DOTALL)
_JOB = re.compile(r"job_(\d{1,18}_\d{1,9})[^/]*$", re.ASCII)
_IDENTITY = (
    "mapreduce.input.fileinputformat.inputdir",
    "mapreduce.job.map.class",
    "mapreduce.job.reduce.class",
)


def recognizes(head: bytes) -> bool:
    return bool(_ROOT.match(head))


def beside(log: Path, application: str) -> Iterator[Path]:
    """Where the settings are for a job whose history is at `log`."""
    return log.parent.glob(f"job_{application}_conf.xml*")


def read(file: LogFile, notes: Notes, problems: Problems) -> None:
    source = Source(file.name)
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(file.stream.read(limits.FILE_BYTES), parser)
    except etree.XMLSyntaxError:  # its own message would quote the file
        raise source.error("the settings are truncated or damaged", "fetch them again") from None
    config = {p.findtext("name", ""): p.findtext("value", "") for p in root.iter("property")}
    job = _JOB.search(file.name) or _JOB.search(config.get("mapreduce.job.dir", ""))
    if not job:
        raise NoLogError(source.says("these settings name no job", "call the file JOBID_conf.xml"))
    application = notes.applications[job[1]]
    application.settings = known_settings(config)
    application.stage = sql.stage(config.get("mapreduce.workflow.node.name", ""))
    application.is_hive = "hive.exec.plan" in config
    application.inputs = recurring(n for key in _IDENTITY for n in config.get(key, "").split(","))
