"""The states, time and memory that the exact engine may use."""

from time import perf_counter

from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.options import Options
from tez2gspn.support import limits
from tez2gspn.support.errors import Tez2GspnError, option


class TooLargeError(Tez2GspnError):
    """The net may well be sound, but its Markov chain is out of reach."""


class Budget:
    """Its clock starts when it is made."""

    def __init__(self, net: Net, options: Options) -> None:
        self._net, self._options = net, options
        self._started = perf_counter()

    @property
    def seconds_used(self) -> float:
        return perf_counter() - self._started

    @property
    def seconds_left(self) -> float:
        return self._options.max_seconds - self.seconds_used

    def check(self, states: int, size: float = 0) -> None:
        """Refuse to go on, if these states or this size in bytes are too many, or time is up."""
        options = self._options
        if states > options.max_states:
            raise self._refusal(
                f"the net has more than {options.max_states:,} states", "max_states"
            )
        if size > limits.CHAIN_BYTES:
            most = f"the limit of {limits.CHAIN_BYTES / 2**30:.3g} GB"
            raise self._refusal(f"a Markov chain of {states:,} states needs more than {most}")
        if self.seconds_left < 0:
            fault = f"the Markov chain was not solved after {options.max_seconds:g} s"
            raise self._refusal(f"{fault}, with {states:,} states found", "max_seconds")

    def _refusal(self, fault: str, limit: str = "") -> TooLargeError:
        remedy = other_engines(self._net)
        if limit:
            remedy += f", or raise {option(limit)}"
        return TooLargeError(self._net.source.says(fault, remedy))


def other_engines(net: Net) -> str:
    """The fluid engine takes only one job, whose measures stand below no class's name."""
    is_a_job = net.measures and all(len(name) == 1 for name in net.measures.primary)
    return f"use {option('engine', 'sim')}" + (" or fluid" if is_a_job else "")
