"""The files that a call is given, opened: models, models that run together, and nets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from tez2gspn.api import arguments
from tez2gspn.api.arguments import File, Time, Values
from tez2gspn.hadoop import properties
from tez2gspn.metamodels.expressions import Settings
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Net
from tez2gspn.report import parameters, trust
from tez2gspn.studies.loading import LackingValuesError, Loaded
from tez2gspn.studies.mixes.loading import LoadedMix
from tez2gspn.support.errors import Tez2GspnError, option
from tez2gspn.transforms.from_uml.model import Model
from tez2gspn.transforms.from_uml.to_job import Overrides


@dataclass(frozen=True)
class Reading:
    """How files are to be read. `files` are those that its values and queues came from."""

    settings: Settings
    overrides: Overrides
    scenario: str | None
    together: bool
    queues: Path | None
    net: str | None
    files: tuple[Path, ...]

    @classmethod
    def of(
        cls,
        values: Values | None = None,
        params: File | None = None,
        scenario: str | None = None,
        cv: float | None = None,
        with_am: bool = False,
        users: int | None = None,
        think: Time | None = None,
        arrival_rate: float | None = None,
        together: bool = False,
        queues: File | None = None,
        net: str | None = None,
    ) -> Self:
        together = arguments.as_flag(together, "together")
        arguments.require_valid({"together": together, "queues": queues})
        named = {"params": params, "queues": queues}
        files = {k: arguments.as_path(path, k) for k, path in named.items() if path is not None}
        return cls(
            arguments.as_settings(values, params),
            arguments.as_overrides(cv, with_am, users, think, arrival_rate),
            arguments.as_text(scenario, "scenario"),
            together,
            files.get("queues"),
            arguments.as_text(net, "net"),
            tuple(files.values()),
        )


@dataclass(frozen=True)
class Case:
    """What is to be solved, where it came from, and how far to trust each imported model in it."""

    subject: Job | Mix | Net
    label: Path | str = ""
    trusted: Mapping[str, trust.Trust] = field(default_factory=dict)

    @property
    def model(self) -> Job | Mix:
        assert not isinstance(self.subject, Net)
        return self.subject


def for_a_terminal(error: Tez2GspnError) -> Sequence[str]:
    """The error's messages. Variables with no value become a table, with what to type next."""
    return parameters.missing(error) if isinstance(error, LackingValuesError) else error.args


def refuse_mistaken_settings(settings: Settings, models: Sequence[Model]) -> None:
    """Say what is meant by a setting that is really an option, or a property of Hadoop."""
    for name, value in settings.items():
        if any(name in model.variable_names for model in models):
            continue
        for origin in (model.origin for model in models):
            if origin and (ours := properties.variable_for(name, origin)):
                raise value.source.error(f"no variable is named {name}", f"did you mean {ours}?")
        if name.startswith(properties.PREFIXES) and name.count(".") > 1:
            fault = f"{name} is a property of Hadoop, and the model has no variable for it"
            raise value.source.error(fault, "params lists the variables that it has")
        if (keyword := name.replace("-", "_")) in ("users", "think", "arrival_rate", "cv"):
            raise value.source.error(f"no variable is named {name}", f"use {option(keyword)}")


def case_of(opened: Loaded | LoadedMix | Net, reading: Reading, label: Path | str) -> Case:
    """Give a model or a mix its values."""
    if isinstance(opened, Net):
        if reading.overrides != Overrides():
            names = ", ".join(option(name) for name in ("cv", "with_am"))
            fault = f"{names} and workloads change a model, not a net"
            raise opened.source.error(fault, "give the model instead")
        return Case(opened, label)
    subject: Job | Mix
    settings, overrides = reading.settings, reading.overrides
    if isinstance(opened, Loaded):
        subject = opened.job(settings, overrides)
        found = {"": trust.assess(subject)}
    else:
        subject = opened.mix(settings, overrides)
        found = {name: trust.assess(job, in_mix=True) for name, job in subject.jobs.items()}
    trusted = {name: each for name, each in found.items() if each}
    if doubts := [warning for each in trusted.values() for warning in each.warnings]:
        subject = _warned(subject, doubts)
    return Case(subject, label, trusted)


def _warned(subject: Job | Mix, warnings: list[str]) -> Job | Mix:
    if isinstance(subject, Job):
        return replace(subject, warnings=(*subject.warnings, *warnings))
    return Mix(subject.jobs, subject.queues, (*subject.warnings, *warnings), subject.source)
