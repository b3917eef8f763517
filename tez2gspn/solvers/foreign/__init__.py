"""Solves another tool's net, of which nothing is known, after a look at its state space.

A small Markov chain is the best answer. Where a simulation is asked for all the same, the chain
still tells what a run can miss, such as a rare deadlock or a state that takes ages to reach.
"""

from dataclasses import replace
from time import perf_counter

from tez2gspn.metamodels.distributions import Exponential
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.exact.budget import TooLargeError
from tez2gspn.solvers.exact.engine import is_markovian, solve_exactly
from tez2gspn.solvers.foreign.steady import simulate_steady
from tez2gspn.solvers.options import Options
from tez2gspn.solvers.result import Measure, Result
from tez2gspn.support.errors import Tez2GspnError, listed, option

_STATES_TO_ANSWER = 200_000
_STATES_TO_CHECK = 20_000
_WORK_OF_A_STATE = 100  # a net with more nodes than this is allowed fewer states


def solve_foreign(net: Net, options: Options, simulate: bool) -> Result:
    began, markovian = perf_counter(), is_markovian(net)
    states = _STATES_TO_ANSWER if markovian and not simulate else _STATES_TO_CHECK
    states = states * _WORK_OF_A_STATE // max(len(net.nodes), _WORK_OF_A_STATE) + 1
    look = replace(
        options,
        max_states=min(options.max_states, states),
        max_seconds=max(options.max_seconds / (20 if simulate else 4), 1e-3),
        every_node=True,
    )
    chain = _chain(net, look, markovian)
    if chain and markovian and not simulate:
        return chain
    # Loading the kernels is not counted, and the look has a limit of its own.
    spent = chain.solve_seconds if chain else min(perf_counter() - began, look.max_seconds)
    left = replace(options, max_seconds=max(options.max_seconds - spent, 1e-3))
    # With other times, a deadlock that the chain finds certain may never come.
    known = replace(chain, deadlock=None) if chain and not markovian else chain
    result = simulate_steady(net, left, known, options.max_seconds)
    doubts = _doubts(net, result, chain, markovian) if chain else []
    return replace(result, warnings=(*result.warnings, *doubts))


def _chain(net: Net, options: Options, markovian: bool) -> Result | None:
    """The exact solution, if it is small. Other times than exponential ones are made so.

    The net can then reach every marking that it could before, and maybe more.
    """
    if markovian:
        try:
            return solve_exactly(net, options)
        except TooLargeError:
            return None
    transitions = tuple(
        replace(t, delay=Exponential(t.delay.mean), delay_weights=None, delay_factor=None)
        if t.delay
        else t
        for t in net.transitions
    )
    try:
        return solve_exactly(replace(net, transitions=transitions), options)
    except Tez2GspnError:  # its fault may lie in a marking that the real net never reaches
        return None


def _doubts(net: Net, simulated: Result, chain: Result, markovian: bool) -> list[str]:
    """Warnings where the simulation is at odds with the Markov chain."""
    remedy = f"use {option('engine', 'exact')}" if markovian else ""
    if chain.deadlock and not simulated.deadlock:
        fault = "the net can deadlock" if markovian else "the net can deadlock, if its times allow"
        return [net.source.says(f"{fault}; no run did, and the means hold until then", remedy)]
    if not markovian:
        return []
    truths = {**chain.places, **chain.transitions}
    measures = {**simulated.places, **simulated.transitions}
    if chain.deadlock and simulated.deadlock:
        if simulated.deadlock.time and not chain.deadlock.time:
            return [net.source.says("the net can also run for ever, though no run did", remedy)]
        truths = {"the deadlock": chain.deadlock.time or chain.deadlock.probability}
        measures = {"the deadlock": simulated.deadlock.time or simulated.deadlock.probability}
    missed = [name for name, measure in measures.items() if _misses(measure, truths[name].mean)]
    fault = f"the run was too short for {listed(missed)}, as the net's Markov chain shows"
    return [net.source.says(fault, remedy)] if missed else []


def _misses(measure: Measure, truth: float) -> bool:
    """Three half-widths are six standard errors, which chance does not explain."""
    return abs(measure.mean - truth) > 3 * measure.half_width + 1e-6 * truth + 1e-12
