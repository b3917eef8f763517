"""One door to the three engines. Each is imported on use, since Numba is slow to load."""

from dataclasses import replace

from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.net import Net
from tez2gspn.solvers.options import ENGINES, Options
from tez2gspn.solvers.result import Result
from tez2gspn.support.errors import NOWHERE, suggest


def solve_net(net: Net, engine: str, options: Options) -> Result:
    if engine == "exact":
        from tez2gspn.solvers.exact.engine import solve_exactly

        result = solve_exactly(net, options)
    elif engine == "sim" and net.measures:
        from tez2gspn.solvers.sim.jobs import simulate_jobs

        result = simulate_jobs(net, net.measures, options)
    elif engine == "sim":
        from tez2gspn.solvers.sim.steady import simulate_steady

        result = simulate_steady(net, options)
    elif engine == "fluid":
        raise net.source.error("the fluid engine needs the model, not its net", "use sim or exact")
    else:
        raise NOWHERE.error(f"there is no engine {engine}", suggest(engine, ENGINES))
    return replace(result, warnings=(*net.warnings, *result.warnings))


def solve_job(job: Job, net: Net | None, engine: str, options: Options) -> Result:
    """`net` is the job's own; the fluid engine needs none."""
    if engine == "fluid":
        from tez2gspn.solvers.fluid.engine import solve_fluid

        result = solve_fluid(job)
    else:
        assert net
        result = solve_net(net, engine, options)
    outputs = {}
    for output in job.outputs:
        owner = result.hosts[output.host] if output.host else result
        outputs[output.name] = getattr(owner, output.measure).mean / output.unit
    return replace(result, outputs=outputs, warnings=(*job.warnings, *result.warnings))
