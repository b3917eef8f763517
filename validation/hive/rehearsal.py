"""Runs a cluster once, and keeps what lets later ones start sooner.

That is a metastore with every table, and an archive of the classes that its JVMs loaded.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from hive.cluster import Job
from hive.launch import launched
from hive.queries import QUERIES
from hive.session import Session
from hive.settings import Shape
from hive.work import JVM, Work


def rehearse(work: Work) -> None:
    print("Declaring the tables and archiving the classes", flush=True)
    shutil.rmtree(work.metastore, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=work.runs) as name:
        folder = Path(name)
        options = [f"-XX:DumpLoadedClassList={folder}/%p.classes"]
        schema = {"datanucleus.schema.autoCreateAll": True}
        with launched(work, Shape(1, 1), options, settings=schema) as server:
            session = Session(server)
            session.open()
            session.run(work.tables.read_text().splitlines())
            for job in [*(Job(0, query) for query in QUERIES), Job(0, "q12", format="text")]:
                session.run(job.statements)
            session.close()
            server.close()
            shutil.move(server.folder / "metastore", work.metastore)
        _archive(work, folder)


def _archive(work: Work, folder: Path) -> None:
    # A list's last line may be cut short, and its numbers hold only within it.
    lines = (
        line for file in folder.glob("*.classes") for line in file.read_text().split("\n")[:-1]
    )
    names = dict.fromkeys(line.split(" id: ")[0] for line in lines if " source: " not in line)
    (folder / "all").write_text("\n".join(names) + "\n")
    files = [f"-XX:SharedClassListFile={folder}/all", f"-XX:SharedArchiveFile={folder}/archive"]
    command = ["java", *JVM, "-Xshare:dump", *files, "-cp", work.libraries]
    subprocess.run(command, check=True, capture_output=True)
    (folder / "archive").rename(work.archive)
