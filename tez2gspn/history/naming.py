"""What users, queues, hosts and queries are called: by stable pseudonyms, unless `names` is set."""

from tez2gspn.history import jobs
from tez2gspn.history.readers.notes import digest
from tez2gspn.history.run import Run, node_name
from tez2gspn.support.errors import listed


def user_of(run: Run, names: bool) -> str:
    """YARN's user."""
    return _shown("user", run.names.user, names)


def asker_of(run: Run, names: bool) -> str:
    return _shown("user", run.names.asker, names)


def queue_of(run: Run, names: bool) -> str:
    """Some logs have a queue's whole path, and some only its last part."""
    return _shown("queue", run.names.queue.rpartition(".")[2], names)


def host_of(run: Run, node: int, names: bool) -> str:
    host = run.names.hosts[node - 1] if node else ""
    return f"{node_name(node)} ({_shown('host', host, names)})" if host else node_name(node)


def title_of(run: Run, names: bool) -> str:
    if not (names and run.names.title):
        return jobs.query_id(run)
    if run.stage in ("", "Stage-1"):
        return run.names.title
    return f"{run.stage}: {run.names.title}"


def described(run: Run, names: bool) -> str:
    """A sentence on whose run it was."""
    text = f"{run.id} is a run of {jobs.query_id(run)}"
    if run.names.asker:
        text += f", by {asker_of(run, names)}"
    if run.names.queue:
        text += f", in queue {queue_of(run, names)}" if names else f", in {queue_of(run, names)}"
    if names and run.names.query:
        text += f". Hive calls it {run.names.query}"
    if names and run.names.tables:
        text += f". It reads {listed(run.names.tables, 8)}"
    return f"{text}."


def _shown(kind: str, name: str, names: bool) -> str:
    if not name:
        return f"unknown-{kind}"
    return name if names else f"{kind}-{digest([kind, name])[:6]}"
