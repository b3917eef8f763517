"""A setup is the classes of jobs that a request names, and a case is those with their values."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from tez2gspn.hadoop import properties
from tez2gspn.loading import classes, tags, trust
from tez2gspn.loading.members import Member
from tez2gspn.metamodels.expressions import Settings, Value
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.mix import Mix, jobs_of
from tez2gspn.metamodels.net import Net
from tez2gspn.profiles.vsl import variables
from tez2gspn.support.errors import option
from tez2gspn.transforms.from_uml.to_job import Overrides

OPTIONS = "users", "think", "arrival_rate", "cv"
"""The options that can be varied, and that a user may take for variables."""


@dataclass(frozen=True)
class Case:
    """What is to be solved, and the files that it came from, in words.

    A replay that was given values has also the same runs `unchanged`, to be held against.
    """

    subject: Job | Mix | Net
    label: str = ""
    unchanged: Mix | None = None

    @property
    def model(self) -> Job | Mix:
        assert not isinstance(self.subject, Net)
        return self.subject


@dataclass(frozen=True)
class Setup(ABC):
    """`classes` are by name, and one job is a class with the empty name."""

    classes: Mapping[str, Member]

    @property
    def models(self) -> list[Path]:
        return list(dict.fromkeys(member.path for member in self.classes.values()))

    @property
    def paths(self) -> list[Path]:
        """Its input files."""
        return self.models

    @property
    def label(self) -> str:
        return ", ".join(map(str, self.models))

    @property
    @abstractmethod
    def values(self) -> dict[str, Value]:
        """What the files give, under the names by which it is set."""

    @abstractmethod
    def names(self, settings: Settings) -> list[str]:
        """All that can be set."""

    @abstractmethod
    def require_known(self, settings: Settings) -> None: ...

    @abstractmethod
    def option_for(self, name: str, text: str) -> str | None:
        """The field of `Overrides` that a study varies under this name; None for a setting."""

    @abstractmethod
    def subject(self, settings: Settings, overrides: Overrides) -> Job | Mix: ...

    @property
    def digests(self) -> dict[Path, bytes]:
        """What stands for the content of those `paths` that need not be files."""
        return {}

    def reported(self, settings: Settings) -> list[str]:
        """The names that will have measures."""
        return list(self.classes)

    def unchanged(self, settings: Settings, overrides: Overrides) -> Mix | None:
        """What an answer with these settings is to be held against, if anything."""
        return None

    def untagged(self, settings: Settings) -> Settings:
        """The settings that name no tag."""
        if not any("." in name for name in settings):
            return settings
        models = [(name, member.model) for name, member in self.classes.items()]
        return tags.without_tags(settings, models, self.names(settings))

    def tagged(self, settings: Settings) -> Self:
        """The setup with each class given the tags that the settings name."""
        rest = self.untagged(settings) if "" not in self.classes else settings
        if not (given := {name: value for name, value in settings.items() if name not in rest}):
            return self  # one job gets its tags with its variables
        members = {
            name: replace(m, beside={**m.beside, **tags.of_class(given, name, m.model)})
            for name, m in self.classes.items()
        }
        return replace(self, classes=members)

    def trusted(self, settings: Settings, overrides: Overrides) -> Job | Mix:
        """The subject, with notes and warnings on how far to trust each imported job."""
        subject = self.tagged(settings).subject(settings, overrides)
        jobs = dict(jobs_of(subject))
        for name, found in trust.of_classes(subject).items():
            warnings = *jobs[name].warnings, *found.warnings
            jobs[name] = replace(jobs[name], notes=found.notes, warnings=warnings)
        if isinstance(subject, Job):
            return jobs[""]
        return Mix(
            jobs, subject.queues, subject.warnings, subject.source, scheduling=subject.scheduling
        )


class JobSetup(Setup):
    @property
    def member(self) -> Member:
        return self.classes[""]

    @property
    def values(self) -> dict[str, Value]:
        return self.member.values

    def names(self, settings: Settings) -> list[str]:
        return list(self.member.model.variable_names)

    def require_known(self, settings: Settings) -> None:
        settings = self.untagged(settings)
        refuse_mistaken(settings, self.names({}), [self.member])
        variables.require_known(settings, self.names({}))

    def option_for(self, name: str, text: str) -> str | None:
        keyword = name.replace("-", "_")
        is_variable = name in self.names({}) and not classes.needs_option(name, text)
        return keyword if keyword in OPTIONS and not is_variable else None

    def subject(self, settings: Settings, overrides: Overrides) -> Job:
        return self.member.job(settings, overrides)


def refuse_mistaken(
    settings: Settings, known: Collection[str], members: Collection[Member]
) -> None:
    """Say what is meant by a setting that is really an option, or a property of Hadoop."""
    for name, value in settings.items():
        keyword = name.replace("-", "_")
        if name in known or name.replace("_", "-") in known:
            continue
        for origin in (member.model.origin for member in members):
            if origin and (ours := properties.variable_for(name, origin)):
                raise value.source.error(f"no variable is named {name}", f"did you mean {ours}?")
        if name.startswith(properties.PREFIXES) and name.count(".") > 1:
            fault = f"{name} is a property of Hadoop, and the model has no variable for it"
            raise value.source.error(fault, "params lists the variables that it has")
        if keyword in OPTIONS:
            raise value.source.error(f"no variable is named {name}", f"use {option(keyword)}")
