"""Does several things at once, and lets a failure or Ctrl-C through without waiting for them."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, as_completed


def side_by_side(work: Callable, items: Iterable) -> list:
    def settle(future: Future, item) -> None:
        try:
            future.set_result(work(item))
        except Exception as fault:
            future.set_exception(fault)

    futures = {Future(): item for item in items}
    for pair in futures.items():
        threading.Thread(target=settle, args=pair, daemon=True).start()
    for future in as_completed(futures):
        future.result()
    return [future.result() for future in futures]
