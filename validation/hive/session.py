"""A session of Hive on a running cluster."""

from itertools import count

from hive.server import Server

_numbers = count(1)


class Session:
    """Its master starts when it is first needed, and again for another user or queue."""

    def __init__(self, server: Server, settings: dict | None = None):
        self._server, self._name = server, str(next(_numbers))
        self._settings, self._owner = settings or {}, None

    def open(self, user: str = "user", queue: str = "default") -> None:
        if self._owner != (user, queue):
            self.close()
            settings = self._settings | {"tez.queue.name": queue}
            self._server.ask("open", session=self._name, user=user, settings=settings)
            self._owner = user, queue

    def run(self, statements: list[str]) -> dict:
        """The id of the last statement as `query`, and its `rows`."""
        return self._server.ask("run", session=self._name, statements=statements)

    def close(self) -> None:
        if self._owner:
            self._owner = None
            self._server.ask("close", session=self._name)
