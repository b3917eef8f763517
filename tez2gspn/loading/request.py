"""What was asked, by the command line or by a program. It is checked here, once."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from tez2gspn.loading import arguments
from tez2gspn.loading.arguments import Dags, Deadlines, File, Files, Rate, Time, Values
from tez2gspn.metamodels import quantities
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.profiles.vsl import variables
from tez2gspn.solvers.options import AUTOMATIC, ENGINES, Options, Progress, engine_for, silent
from tez2gspn.support.errors import NOWHERE, Source, option, require_within, suggest
from tez2gspn.support.files import Outputs
from tez2gspn.transforms.from_uml.to_job import Overrides

Watch = Callable[[], AbstractContextManager[Progress]]
"""Opens a display of progress, for one stretch of work."""


@dataclass(frozen=True)
class Request:
    """Making one opens no file. `values` are those that were typed; `settings` has them all."""

    paths: tuple[Path, ...]
    values: Settings
    params: Path | None
    overrides: Overrides
    scenario: str | None
    together: bool
    replay: bool
    queues: tuple[Path, ...]
    net: str | None
    dags: tuple[str, ...]
    partial: bool
    names: bool
    engine: str
    unfold: bool
    options: Options
    price: float | None
    html: Path | None
    watch: Watch

    @classmethod
    def of(
        cls,
        paths: list[Path],
        values: Values | None = None,
        *,
        params: File | None = None,
        scenario: str | None = None,
        cv: float | None = None,
        with_am: bool = False,
        users: int | None = None,
        think: Time | None = None,
        arrival_rate: Rate | None = None,
        together: bool = False,
        replay: bool = False,
        queues: Files | None = None,
        net: str | None = None,
        dag: Dags | None = None,
        partial: bool = False,
        names: bool = False,
        engine: str | None = None,
        unfold: bool = False,
        precision: float | None = None,
        runs: int | None = None,
        max_seconds: Time | None = None,
        seed: int | None = None,
        threads: int | None = None,
        max_states: int | None = None,
        deadline: Deadlines | None = None,
        price: float | None = None,
        html: File | None = None,
        progress: Progress | None = None,
        watch: Watch | None = None,
    ) -> Self:
        """The keywords are those of the public functions, and None stands for a default."""
        replay = arguments.as_flag(replay, "replay")
        is_absent = queues is None or (isinstance(queues, tuple) and not queues)  # as click gives
        queue_files = () if is_absent else tuple(arguments.as_paths(queues, "queues"))
        if queue_files and not (together or replay):
            fault = f"{option('queues')} is for jobs that run side by side"
            remedy = f"add {option('together', True)}, or for logs {option('replay', True)}"
            raise NOWHERE.error(fault, remedy)
        if progress is not None and not callable(progress):
            raise arguments.wrong(
                "progress", progress, "give a function of a text and the fraction done"
            )
        engine = engine_for(arguments.as_text(engine, "engine"), precision, runs, seed)
        if engine not in (*ENGINES, AUTOMATIC):
            raise NOWHERE.error(f"there is no engine {engine}", suggest(engine, ENGINES))
        require_within("price", price, 1e-12, 1e12)
        overrides = Overrides(
            None if cv is None else quantities.number(cv, option("cv"), most=100),
            arguments.as_flag(with_am, "with_am"),
            users,
            None if think is None else arguments.as_seconds(think, "think"),
            quantities.rate(arrival_rate, option("arrival_rate")),
        )
        options = arguments.as_options(
            precision=precision,
            runs=runs,
            max_seconds=max_seconds,
            seed=seed,
            threads=threads,
            max_states=max_states,
        )
        return cls(
            tuple(paths),
            arguments.as_values(values),
            arguments.as_file(params, "params"),
            overrides,
            arguments.as_text(scenario, "scenario"),
            arguments.as_flag(together, "together") or replay,
            replay,
            queue_files,
            arguments.as_text(net, "net"),
            arguments.as_dags(dag),
            arguments.as_flag(partial, "partial"),
            arguments.as_flag(names, "names"),
            engine,
            arguments.as_flag(unfold, "unfold"),
            replace(options, deadlines=arguments.as_deadlines(deadline)),
            None if price is None else float(price),
            arguments.as_file(html, "html"),
            watch or (lambda: nullcontext(progress or silent)),
        )

    @classmethod
    def of_call(cls, paths: list[Path], given: Mapping[str, Any]) -> Self:
        """From the `locals()` of a public function, of which it takes those that `of` has."""
        shared = {"values", *(cls.of.__kwdefaults__ or ())}
        return cls.of(paths, **{name: value for name, value in given.items() if name in shared})

    @property
    def label(self) -> str:
        return ", ".join(map(str, self.paths))

    @cached_property
    def settings(self) -> Settings:
        """What is typed wins over the parameter file."""
        return {**(variables.read_parameters(self.params) if self.params else {}), **self.values}

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs([*self.paths, self.params, *self.queues])

    def claim(self, path: Path) -> Path:
        """The place for an output, unless writing there would lose something."""
        return no_log(self.outputs.claim(path))

    @contextmanager
    def watching(self) -> Iterator[Options]:
        """The options, with progress shown for as long as the block runs."""
        with self.watch() as progress:
            yield replace(self.options, progress=progress)


def no_log(output: Path) -> Path:
    """A log may be the only copy, whether or not it is an input."""
    if os.path.isfile(output):
        from tez2gspn.history.readers.recognizing import looks_like_a_log

        if looks_like_a_log(output):
            fault = "this is a log, and is not replaced"
            raise Source(str(output)).error(fault, "choose another path")
    return output
