"""Writes logs in the formats and packings that are read, with none of the readers' code."""

import io
import json
import struct
import tarfile
import zipfile
import zlib

from support import ROOT

DATA = ROOT / "tests" / "data"
JHIST = DATA / "hadoop" / "job_1700000000000_0001-json.jhist"
BINARY_JHIST = DATA / "hadoop" / "job_1700000000000_0001-binary.jhist"
JOB_CONF = DATA / "hadoop" / "job_1700000000000_0001_conf.xml"
MARKER = bytes(range(16))
_ID_FIELDS = {"application": 4, "appattempt": 5, "dag": 6, "vertex": 7, "task": 8, "attempt": 9}


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return data.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


def yarn_logs_of_hadoop_2(*containers, trailer=b"End of LogType:%b\n"):
    """Each container is its files by name. 2.8 adds a newline before the trailer; 2.6 has none."""
    text = b""
    for number, files in enumerate(containers, 1):
        heading = b"Container: container_1_0001_01_%06d on planted-secret_8041" % number
        text += b"\n\n" + heading + b"\n" + b"=" * (len(heading) + 2) + b"\n"
        for name, content in files.items():
            text += b"LogType:%b\nLog Upload Time:Tue Nov 14 22:13:20 +0000 2023\n" % name.encode()
            text += b"LogLength:%d\nLog Contents:\n%b" % (len(content), content)
            text += trailer.replace(b"%b", name.encode()) + b"\n"
    return text


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def protobuf_event(record):
    """A record of simple history as a `HistoryEventProto`, which has no `endTime`."""
    (event,) = record["events"] or [{"eventtype": "APP_LAUNCHED", "ts": 1}]
    id_ = record["entity"].removeprefix("tez_")
    info = {other["entitytype"]: other["entity"] for other in record.get("relatedEntities", ())}
    pairs = (
        field(1, key) + field(2, value if isinstance(value, str) else json.dumps(value))
        for key, value in (info | record["otherinfo"]).items()
        if key != "endTime"
    )
    return b"".join(
        [
            field(1, event["eventtype"]),
            field(2, event["ts"]),
            field(_ID_FIELDS[id_.partition("_")[0]], id_),
            *(field(10, pair) for pair in pairs),
        ]
    )


def sequence_header(codec="DefaultCodec", in_blocks=False):
    names = (
        "org.apache.hadoop.io.NullWritable",
        "org.apache.tez.dag.history.logging.proto.ProtoMessageWritable",
        f"org.apache.hadoop.io.compress.{codec}",
    )
    key, value, codec = (bytes([len(name)]) + name.encode() for name in names)
    return b"SEQ\6" + key + value + bytes([True, in_blocks]) + codec + bytes(4) + MARKER


def sequence_record(message):
    deflater = zlib.compressobj(1, wbits=10, memLevel=1)  # small, so quick to set up
    value = deflater.compress(varint(len(message)) + message) + deflater.flush()
    return struct.pack(">ii", len(value), 0) + value


def sequence_file(messages, **header):
    """The marker stands between all records, where Hadoop puts it about every 100 KB."""
    return sequence_header(**header) + (b"\xff" * 4 + MARKER).join(map(sequence_record, messages))


def protobuf_history(records):
    return sequence_file(map(protobuf_event, records))
