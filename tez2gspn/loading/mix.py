"""Models that are to run together, and the `Mix` that they are with given settings."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tez2gspn.hadoop.scheduler import unmodelled
from tez2gspn.hadoop.scheduler.capacity import Scheduler, read_scheduler
from tez2gspn.loading import classes, hosts, queues
from tez2gspn.loading.members import (
    LackingValuesError,
    Member,
    expecting_a_model,
    find_models,
    parameters_beside,
)
from tez2gspn.loading.setup import Setup, refuse_mistaken
from tez2gspn.metamodels.expressions import Settings, Value
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import HostsDifferError, Mix
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import NOWHERE, Problems, Source, Tez2GspnError, suggest
from tez2gspn.transforms.from_uml.model import read_models
from tez2gspn.transforms.from_uml.to_job import MissingValuesError, Overrides, to_queues


@dataclass(frozen=True)
class MixSetup(Setup):
    """The classes by name, the tables of the parameter files beside them, and YARN's queues.

    A setting is named `JOB.NAME`, `queue.QUEUE.NAME`, or `NAME` for every class that has it.
    """

    beside: Settings
    scheduler: Scheduler | None = None
    more_queues: tuple[str, ...] = ()  # that a study submits a class to

    @property
    def values(self) -> dict[str, Value]:
        own = {
            key if len(self.models) == 1 else f"{name}.{key}": value
            for name, member in self.classes.items()
            for key, value in member.values.items()
        }
        return variables.layered(own, self.beside)

    @property
    def queue_variables(self) -> set[str]:
        """The variables that drawn queues can depend on."""
        drawn = [member for member in self.classes.values() if member.model.queues]
        return {n for m in drawn if not self.scheduler for n in m.uses_in(m.model.queues)}

    @property
    def paths(self) -> list[Path]:
        return [*self.models, *(self.scheduler.paths if self.scheduler else ())]

    @cached_property
    def variable_names(self) -> dict[str, tuple[str, ...]]:
        """By class. One that shares its file has only those that it can depend on."""
        in_file = Counter(member.path for member in self.classes.values())
        return {
            name: tuple(member.uses) if in_file[member.path] > 1 else member.model.variable_names
            for name, member in self.classes.items()
        }

    def queue_names(self, settings: Settings) -> list[str]:
        """The queues that a file has, or that a class is submitted to."""
        if self.scheduler:
            return list(self.placed(settings).leaves)
        drawn = [queue.name for member in self.classes.values() for queue in member.model.queues]
        return list(dict.fromkeys([*drawn, *self.queues_in_use(settings)]))

    def placed(self, settings: Settings) -> Scheduler:
        """YARN's files, with the leaves that the classes make it create."""
        assert self.scheduler
        return self.scheduler.placed(self._wishes(settings))[0]

    def queues_in_use(self, settings: Settings) -> list[str]:
        wishes = self._wishes(settings)
        if self.scheduler:
            return list(dict.fromkeys(self.scheduler.placed(wishes)[1].values()))
        return list(dict.fromkeys(queue for queue, _ in wishes.values()))

    def _wishes(self, settings: Settings) -> dict[str, tuple[str, str]]:
        """Each class's queue and user, and then the queues that a study tries."""
        wishes = {}
        for name, member in self.classes.items():
            options = self.split(name, settings, Overrides())[1]
            user = options.user or member.drawn_user or name
            wishes[name] = options.queue or member.drawn_queue, user
        return wishes | {f" {queue}": (queue, queue) for queue in self.more_queues}

    def names(self, settings: Settings) -> list[str]:
        own = {name: (*known, *classes.OPTIONS) for name, known in self.variable_names.items()}
        return [
            *dict.fromkeys([*(key for keys in own.values() for key in keys), queues.PREEMPTION]),
            *(f"{name}.{key}" for name, keys in own.items() for key in keys),
            *(f"queue.{q}.{key}" for q in self.queue_names(settings) for key in queues.SETTINGS),
        ]

    def require_known(self, settings: Settings) -> None:
        problems, known = Problems(), self.names(settings)
        refuse_mistaken(settings, every := set(known), self.classes.values())
        scheduler = self.scheduler and self.placed(settings)
        for key, value in settings.items():
            owner, dot, name = key.rpartition(".")
            if owner not in self.classes and owner.startswith("queue.") and scheduler:
                owner = f"queue.{scheduler.leaf(owner.removeprefix('queue.'))}"
            if {owner + dot + name, owner + dot + name.replace("_", "-")}.isdisjoint(every):
                problems.error(value.source, *self._unknown(owner, name, known))
        problems.raise_any()

    def option_for(self, name: str, text: str) -> str | None:
        return name if name == "cv" and name not in self.names({}) else None

    def subject(self, settings: Settings, overrides: Overrides) -> Mix:
        """`overrides` hold for each class whose settings say nothing else."""
        settings, overrides = {**self.beside, **settings}, replace(overrides, in_mix=True)
        own = {name: self.split(name, settings, overrides) for name in self.classes}
        jobs = hosts.shared(self._jobs(own))
        drawn = [
            queue
            for name, member in self.classes.items()
            if member.model.queues and not self.scheduler
            for queue in to_queues(member.model, variables.layered(member.beside, own[name][0]))
        ]
        changes = {}
        for key, value in variables.layered(settings).items():
            owner, _, name = key.rpartition(".")
            if owner.startswith("queue.") and owner not in self.classes:
                changes[owner.removeprefix("queue."), name.replace("_", "-")] = value
        scheduler, warnings = self.scheduler, list[str]()
        if scheduler:
            jobs, scheduler, warnings = queues.submitted(jobs, scheduler)
        settled, told = queues.settle(jobs, drawn, scheduler, changes)
        is_variable = any(queues.PREEMPTION in known for known in self.variable_names.values())
        switch = None if is_variable else variables.layered(settings).get(queues.PREEMPTION)
        source = scheduler.source if scheduler else NOWHERE
        scheduling = queues.scheduling(scheduler, switch, changes)
        try:
            mix = Mix(jobs, settled, [*warnings, *told], source, scheduling=scheduling)
        except HostsDifferError as error:
            raise hosts.with_remedy(error, self.classes, jobs, own) from None
        if scheduler and (more := list(unmodelled.warnings(scheduler, mix))):
            return Mix(jobs, settled, [*mix.warnings, *more], source, scheduling=scheduling)
        return mix

    def _jobs(self, own: Mapping[str, tuple[Settings, Overrides]]) -> dict[str, Job]:
        """The job of each class, or else the problems of all of them."""
        jobs, problems, missing = {}, Problems(), dict[str, list[Value]]()
        for name, member in self.classes.items():
            try:
                jobs[name] = member.job(*own[name])
            except MissingValuesError as error:
                problems.add_errors(error.others)
                for key, uses in error.uses.items():
                    alone = sum(key in known for known in self.variable_names.values()) == 1
                    shared = len(self.models) == 1 and not alone
                    missing[key if shared else f"{name}.{key}"] = uses
            except Tez2GspnError as error:
                problems.add_errors(error.args)
        if missing:
            raise LackingValuesError(missing, tuple(problems.errors), self.models, together=True)
        problems.raise_any()
        return jobs

    def split(
        self, name: str, settings: Settings, overrides: Overrides
    ) -> tuple[Settings, Overrides]:
        """A class's variables and options.

        What is typed wins over what a file says, and then `JOB.NAME` over `NAME`.
        """
        known, values, result = self.variable_names[name], dict[str, Value](), overrides
        for from_file in (True, False):
            if not from_file:
                result = classes.with_options(result, name, _as_settings(overrides))
            for owner in ("", name):
                layer = dict(_owned({**self.beside, **settings}, owner, from_file))
                options = {k: v for k, v in layer.items() if classes.is_option(k, v.text, known)}
                values |= {k: v for k, v in layer.items() if k in known and k not in options}
                result = classes.with_options(result, name, options)
        return values, result

    def _unknown(self, owner: str, name: str, known: list[str]) -> tuple[str, str]:
        within = [key.rpartition(".")[2] for key in known if key.rpartition(".")[0] == owner]
        if not owner:
            return f"no variable is named {name}", suggest(name, within)
        if within:
            return f"{owner} has nothing named {name}", suggest(name, within)
        owners = dict.fromkeys(filter(None, (key.rpartition(".")[0] for key in known)))
        if f"queue.{owner}" in owners:
            return f"no job is named {owner}", f"did you mean queue.{owner}.{name}?"
        if not owner.startswith("queue."):
            return f"no job is named {owner}", suggest(owner, self.classes)
        names = [each.removeprefix("queue.") for each in owners if each not in self.classes]
        queue = owner.removeprefix("queue.")
        where = "no leaf queue is named" if self.scheduler else "no job is in a queue named"
        return f"{where} {queue}", suggest(queue, names)


def _owned(settings: Settings, owner: str, from_file: bool) -> Iterator[tuple[str, Value]]:
    for key, value in settings.items():
        head, _, name = key.rpartition(".")
        if head == owner and value.text and (value.source.line is not None) == from_file:
            yield name, value


def _as_settings(overrides: Overrides) -> Settings:
    given = {key: getattr(overrides, key.replace("-", "_")) for key in classes.OPTIONS}
    return variables.given({key: value for key, value in given.items() if value is not None})


def members_of(paths: Iterable[Path], scenario: str | None = None) -> tuple[list[Member], Settings]:
    """Each activity of each model, and the tables of the parameter files beside them."""
    members, tables, problems = list[Member](), dict[str, Value](), Problems()
    for path in find_models(paths):
        with problems.noted():
            with expecting_a_model(path):
                models = read_models(path, scenario)
            beside = parameters_beside(path)
            flat = {key: value for key, value in beside.items() if "." not in key}
            variables.require_known(flat, models[0].variable_names)
            tables |= {key: value for key, value in beside.items() if key not in flat}
            members += [Member(path, model, flat) for model in models]
    problems.raise_any()
    return members, tables


def mix_of(members: list[Member], tables: Settings, queue_files: Sequence[Path] = ()) -> MixSetup:
    """`queue_files` are YARN's capacity-scheduler.xml, and perhaps its yarn-site.xml."""
    scheduler = read_scheduler(queue_files) if queue_files else None
    setup = MixSetup(classes.named(members), tables, scheduler)
    setup.require_known(tables)
    return setup


def require_once(paths: Iterable[Path]) -> None:
    """A model that is named twice would run as one class, where two jobs may be meant."""
    for path, count in Counter(map(os.path.realpath, paths)).items():
        if count > 1:
            remedy = "for two such jobs at once, copy the file; for two users, set its users to 2"
            raise Source(Path(path).name).error("it is named twice, and would run once", remedy)


def drawn_mix(path: Path) -> MixSetup | None:
    """The mix of a file that draws several activities and their queues; None for any other."""
    with suppress(Tez2GspnError):
        first, *others = (setup := mix_of(*members_of([path]))).classes.values()
        return setup if others and first.model.queues else None
    return None
