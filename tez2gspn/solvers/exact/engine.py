"""The exact engine: from a net to its Markov chain, and from the solution to the measures.

An Erlang time becomes a row of exponential stages, and a slowdown divides a rate by its factor in
each state. One job with no workload never repeats a state before it ends, so one pass in
topological order solves it. Any other chain is split into its closed classes. Each is solved by
sparse LU or Gauss-Seidel, with a checked residual, and weighed by the chance of ending up in it.
"""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from tez2gspn.metamodels.distributions import Exponential, Gamma, name_of
from tez2gspn.metamodels.measures import Measures, Name, on_time_of, owner_of, throughput_of
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.exact import markov
from tez2gspn.solvers.exact.budget import other_engines
from tez2gspn.solvers.exact.graph import Graph
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Deadlock, Measure, Result, result_of
from tez2gspn.solvers.rewards import Floats, Rewards, measures_of
from tez2gspn.solvers.tables import tabulate
from tez2gspn.support.errors import Tez2GspnError, option
from tez2gspn.transforms import stages

_WORK_FOR_EACH_SECOND = 1e7  # of the time limit; about a fiftieth of what a second can do
_POINTS = 101


def solve_exactly(net: Net, options: Options) -> Result:
    expanded = stages.in_stages(net, stages.erlang_stages)
    _require_markovian(expanded)
    tables = tabulate(expanded)
    markov.load_kernels(options.progress)
    graph = Graph(tables, options)
    chain = graph.explore()
    try:
        long_run = markov.long_run(chain, graph.budget, graph.size)
    except markov.TimelessError:
        raise tables.endless_loop("some chosen by weight") from None

    absorbed, lifetime = long_run.absorption_probability, long_run.absorption_time
    if absorbed and (net.measures or (absorbed == 1 and not lifetime)):
        raise tables.dead("it reaches a marking in which no transition is enabled")
    if absorbed:
        time = Measure(lifetime) if absorbed == 1 else None
        result = Result("exact", deadlock=Deadlock(Measure(absorbed), time))
    else:
        means, firings = graph.sums(long_run.solution)
        tokens = means[: len(net.places)]
        rate_of = dict(zip((t.id for t in tables.order), firings.tolist(), strict=True))
        open_spans = means[len(tables.places) + len(tables.loads) :]
        result = Result("exact")
        if net.measures:
            values = _declared(net, net.measures, tokens, open_spans, rate_of)
            result = _with_percentiles(net, values, graph, chain, long_run.solution, options)
        if options.every_node:
            places = dict(zip((p.name for p in net.places), measures_of(tokens), strict=True))
            rates = {t.name: Measure(rate_of[t.id]) for t in net.transitions}
            result = replace(result, places=places, transitions=rates)
    states = int(chain.tangible.sum())
    return replace(result, states=states, solve_seconds=graph.budget.seconds_used)


def is_markovian(net: Net) -> bool:
    """Whether every time is exponential, or an Erlang time that can be written as stages."""
    try:
        _require_markovian(stages.in_stages(net, stages.erlang_stages))
    except Tez2GspnError:
        return False
    return True


def _require_markovian(net: Net) -> None:
    sources = {t for span in net.measures.waits for t in span.begin} if net.measures else ()
    for t in net.transitions:
        if t.id in sources and not t.takes:
            fault = "open arrivals give the exact engine infinitely many states"
            raise net.source.error(fault, other_engines(net))
    for t in net.transitions:
        if t.delay_weights or t.delay_factor:
            what = "task weights" if t.delay_weights else "a run variation"
            raise net.source.error(
                f"{t.name} has {what}, which the exact engine cannot follow",
                f"use {option('engine', 'sim')}, or {option('cv', 1)}",
            )
        if t.delay and not isinstance(t.delay, Exponential):
            kind, needs = f"a {name_of(t.delay)} time", "needs exponential or Erlang ones"
            if isinstance(t.delay, Gamma) and t.delay.stages:
                many = t.delay.stages > stages.MOST_STAGES
                kind = f"an Erlang time {'of too many stages' if many else 'that can be cut short'}"
                needs = "cannot follow that"
            remedy = other_engines(net)
            if net.measures and t.id not in sources:
                remedy += f", or {option('cv', 1)}"
            raise net.source.error(f"{t.name} has {kind}, and the exact engine {needs}", remedy)


def _declared(
    net: Net, measures: Measures, tokens: Floats, open_spans: Floats, rate_of: dict[str, float]
) -> dict[Name, Measure]:
    """By Little's law, a span's mean time is the mean number that are open, over their rate."""
    times: dict[str | None, float] = {None: 0.0}
    totals: dict[Name, float] = defaultdict(float)
    rates: dict[Name, float] = defaultdict(float)
    for span, mean_open in zip(measures.spans, open_spans.tolist(), strict=True):
        rate = sum(rate_of[t] for t in span.begin)
        if span.primary and mean_open and not sum(rate_of[t] for t in span.end):
            raise net.source.error("a job of the net never ends", "check that it gets containers")
        times[span.id] = (mean_open / rate if rate else 0.0) + times[span.continues]
        totals[span.name] += rate * times[span.id]
        rates[span.name] += rate
    if not all(rates[name] > 0 for name in measures.primary):
        raise net.source.error("some jobs of the net never end", "check that they get containers")
    values = {name: totals[name] / (rates[name] or 1) for name in measures.names}
    values |= {throughput_of(name): rates[name] for name in measures.primary}
    means = Rewards(net, measures).integrals(tokens[None], np.ones(1))[0].tolist()
    for reward, mean in zip(measures.rewards, means, strict=True):
        values[reward.name] = max(mean, 0.0) / ((rates[reward.per] or 1) if reward.per else 1)
    return {name: Measure(value) for name, value in values.items()}


def _with_percentiles(
    net: Net,
    values: dict[Name, Measure],
    graph: Graph,
    chain: markov.Chain,
    solution: Floats,
    options: Options,
) -> Result:
    """They can cost far more than the means, so only a deadline gets them all of the time."""
    measures = net.measures
    assert measures
    found, warnings = {}, []
    for name in measures.primary if options.percentiles else ():
        from tez2gspn.solvers.exact.transient import response_time  # it loads SciPy

        deadline = options.deadline_of(owner_of(name))
        work = math.inf if deadline else _WORK_FOR_EACH_SECOND * options.max_seconds
        time = response_time(graph, chain, solution, measures, name, work)
        # Where several jobs come or go in one instant, the layers can lose track of one.
        if time and math.isclose(time.mean, values[name].mean, rel_tol=1e-6):
            found[name] = time
            if deadline:
                values[on_time_of(name)] = Measure(time.chance(deadline.seconds))
        else:
            fault = f"the exact percentiles of {owner_of(name) or 'the job'} are out of reach"
            more = "" if time else f", or raise {option('max_seconds')}"
            warnings.append(net.source.says(fault, f"use {option('engine', 'sim')}{more}"))
    curves = {name: time.curve(_POINTS) for name, time in found.items()}
    return replace(result_of("exact", values, measures, found, curves), warnings=tuple(warnings))
