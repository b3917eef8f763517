"""The exact engine: from a net to its Markov chain, and from the solution to the measures."""

from dataclasses import replace
from time import perf_counter

import numpy as np

from tez2gspn.metamodels.distributions import Exponential, Gamma, name_of
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.exact import markov
from tez2gspn.solvers.exact.graph import Graph
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Deadlock, Measure, ResponseTime, Result
from tez2gspn.solvers.rewards import Floats, Rewards, measures_of
from tez2gspn.solvers.tables import tabulate
from tez2gspn.support.errors import option
from tez2gspn.transforms import stages


def solve_exactly(net: Net, options: Options) -> Result:
    expanded = stages.in_stages(net, stages.erlang_stages)
    _require_markovian(expanded)
    tables = tabulate(expanded)
    markov.load_kernels(options.progress)
    graph = Graph(tables, options)
    chain = graph.explore()
    try:
        fate = markov.long_run(chain, perf_counter() + options.max_seconds)
    except markov.TimelessError:
        raise tables.endless_loop("some chosen by weight") from None
    except markov.UnsolvedError:
        fault = f"the Markov chain was not solved after {options.max_seconds:g} s"
        raise net.source.error(
            fault, f"raise {option('max_seconds')}, or use {option('engine', 'sim')}"
        ) from None

    if fate.death and (net.measures or (fate.death == 1 and not fate.lifetime)):
        fault = "the net is dead: it reaches a marking in which no transition is enabled"
        raise net.source.error(fault, "check its initial marking and arc weights")
    if fate.death:
        lifetime = Measure(fate.lifetime) if fate.death == 1 else None
        result = Result("exact", deadlock=Deadlock(Measure(fate.death), lifetime))
    else:
        means, firings = graph.sums(fate.solution)
        tokens = means[: len(net.places)]
        rate_of = dict(zip((t.id for t in tables.order), firings.tolist(), strict=True))
        result = _of_jobs(net, tokens, means[len(expanded.places) :], rate_of)
        if options.every_node:
            places = dict(zip((p.name for p in net.places), measures_of(tokens), strict=True))
            rates = {t.name: Measure(rate_of[t.id]) for t in net.transitions}
            result = replace(result, places=places, transitions=rates)
    states = int(chain.tangible.sum())
    return replace(result, states=states, solve_seconds=perf_counter() - graph.started)


def _require_markovian(net: Net) -> None:
    for t in net.transitions:
        if net.measures and t.id == net.measures.submit and not t.takes:
            fault = "open arrivals give the exact engine infinitely many states"
            raise net.source.error(fault, f"use {option('engine', 'sim')} or fluid")
    for t in net.transitions:
        if t.delay and not isinstance(t.delay, Exponential):
            kind = f"a {name_of(t.delay)} time"
            if isinstance(t.delay, Gamma) and t.delay.stages:
                many = t.delay.stages > stages.MOST_STAGES
                kind = f"an Erlang time {'of too many stages' if many else 'that can be cut short'}"
            raise net.source.error(
                f"{t.name} has {kind}, and the exact engine needs exponential or Erlang ones",
                f"use {option('engine', 'sim')}"
                + f" or fluid, or {option('cv', 1)}" * bool(net.measures),
            )


def _of_jobs(net: Net, tokens: Floats, flags: Floats, rate_of: dict[str, float]) -> Result:
    """By Little's law, the time that a job spends somewhere is the mean there times the cycle."""
    if not net.measures:
        return Result("exact")
    if not (throughput := rate_of[net.measures.end]) > 0:
        raise net.source.error("no job of the net ever ends", "write it again from its model")
    rewards, cycle = Rewards(net, net.measures), 1 / throughput
    seconds = rewards.seconds.of(tokens[None], np.ones(1))[0] * cycle
    running, reached = flags[-1], flags[:-1]
    return rewards.result(
        "exact",
        ResponseTime(float(seconds[0] + running * cycle)),
        Measure(throughput),
        measures_of(rewards.shares.of(tokens[None], np.ones(1))[0]),
        measures_of(seconds),
        measures_of((running - reached) * cycle),
    )
