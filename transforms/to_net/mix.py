"""A `Mix` becomes a `Net`: a copy of a class's subnet for each of its jobs that can run at once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tez2gspn.metamodels.cluster import Container, Host
from tez2gspn.metamodels.measures import Measures, Reward, Span
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Arcs, Net
from tez2gspn.metamodels.workload import Once
from tez2gspn.transforms.to_net import measures
from tez2gspn.transforms.to_net.builder import Box, Draft, NetBuilder, one, times, total
from tez2gspn.transforms.to_net.dag import BuiltDag, Pool, build_dag, end_column, vary_runs
from tez2gspn.transforms.to_net.patterns import p1_scenario as p1
from tez2gspn.transforms.to_net.patterns import p7_host as p7
from tez2gspn.transforms.to_net.patterns import p15_master as p15
from tez2gspn.transforms.to_net.patterns import p16_admission as p16
from tez2gspn.transforms.to_net.patterns import p17_shares as p17
from tez2gspn.transforms.to_net.patterns import p18_ordering as p18
from tez2gspn.transforms.to_net.patterns.p10_one_to_one import keep_lanes
from tez2gspn.transforms.to_net.patterns.p11_heartbeat import end_of_pause, heartbeat
from tez2gspn.transforms.to_net.patterns.ports import Cap, Condition, Heartbeat, Supply
from tez2gspn.transforms.to_net.priorities import Priority


@dataclass(frozen=True)
class _SharedHost:
    box: Box
    resources: p7.Resources
    beat: Heartbeat
    shares: Mapping[str, p17.Share]
    levels: Mapping[str, p18.Level]


@dataclass
class _Copy:
    """One job's place in the net. `held` has, by host, what it may still hold and that at first."""

    name: str
    label: str
    t_ini: Draft
    positions: list[Arcs]
    cap: Cap
    held: dict[str, tuple[str, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Built:
    copy: _Copy
    granted: Draft
    dag: BuiltDag


def mix_to_net(mix: Mix, unfold: bool) -> Net:
    return _MixBuilder(mix, unfold).net()


class _MixBuilder:
    def __init__(self, mix: Mix, unfold: bool) -> None:
        self._mix, self._net = mix, NetBuilder()
        self._unfolded = {n: keep_lanes(job, unfold, mix.copies(n)) for n, job in mix.jobs.items()}
        self._coupled = {n for n, job in mix.jobs.items() if job.cap and len(job.hosts) > 1}
        self._offering = Priority.OFFER_ON_ALL_HOSTS if self._coupled else Priority.OFFER

    def net(self) -> Net:
        mix, net = self._mix, self._net
        rounds = net.box("round", -4, prefixed=False)
        round_ = p1.rounds(rounds, mix.source, len(mix.jobs)) if mix.runs_once else None
        submissions = {
            name: p1.workload(
                net.box(name, -4), job.source, job.workload, round_.begin if round_ else None
            )
            for name, job in mix.jobs.items()
            if job.workload
        }
        heads: dict[str, p16.Head] = {}
        vacancies = {}
        for queue in mix.in_use:
            box, admitted = net.box(f"queue {queue.name}", -3), mix.admitted(queue)
            applicants = {
                name: p16.Applicant(submissions[name].queue, mix.population(name))
                for name in mix.classes_in(queue)
            }
            heads |= p16.line(box, queue, admitted, applicants)
            vacancies[queue.name] = p16.vacancies(box, queue, admitted)
        self._hosts = {name: self._host(host) for name, host in mix.hosts.items()}

        built: dict[str, list[_Built]] = {}
        for name, job in mix.jobs.items():
            labels = [f"{name} {number}" for number in range(1, mix.copies(name) + 1)]
            labels = labels if len(labels) > 1 else [f"{name} job"]
            built[name] = [self._job(name, label, vacancies[job.queue]) for label in labels]
            for each in built[name]:
                each.copy.t_ini.take(heads[name].takes).put(heads[name].puts)
                each.dag.t_end.put(submissions[name].leaves, round_.job_ends if round_ else {})
        spans = [span for n in built for span in _spans(n, submissions[n].submit, built[n])]
        if round_:
            spans.append(measures.span(("makespan",), round_.begin, round_.end))
            for host in self._hosts.values():
                end_of_pause(host.box, host.resources.host, host.beat, round_.end.takes)
        facts = (v for name, job in mix.jobs.items() for v in measures.vertex_facts(job, name))
        declared = Measures(tuple(spans), tuple(self._rewards(built)), tuple(facts))
        return net.freeze(mix.name, declared, mix.source)

    def _sizes(self, h: Host, classes: list[str]) -> list[Container]:
        """The sizes of the classes' containers on the host, with those of masters last."""
        tasks = [size for name in classes for size in p7.task_sizes(self._mix.jobs[name], h)]
        masters = [size for home, size in map(self._mix.master, classes) if home is h]
        return list(dict.fromkeys(tasks + masters))

    def _host(self, h: Host) -> _SharedHost:
        mix, box = self._mix, self._net.box(h.name, -2)
        sizes = self._sizes(h, list(mix.jobs))
        resources, beat = p7.host(box, h, sizes), heartbeat(box, h, is_shared=True)
        queues = {q: own for q in mix.in_use if (own := self._sizes(h, mix.classes_in(q)))}
        levels = {
            q.name: p18.level(box, q, h, own)
            for q, own in queues.items()
            if q.ordering == "fair" and mix.admitted(q) > 1
        }
        shares = p17.shares(box, h, list(queues), sizes, beat.permit)
        return _SharedHost(box, resources, beat, shares, levels)

    def _job(self, name: str, label: str, vacant: list[Arcs]) -> _Built:
        mix, net, job = self._mix, self._net, self._mix.jobs[name]
        first_of_job, box = len(net.drafts), net.box(label, -1)
        p_ini, t_ini = p1.scenario(box, job, Priority.ADMIT)
        positions, ended = p16.age(box, mix.queue_of(name), vacant, p_ini, t_ini)
        copy = _Copy(name, label, t_ini, positions, p1.task_cap(box, job))
        needs_master = p15.request_master(box, job, t_ini)
        pools = {
            h.name: self._pool(copy, mix.hosts[h.name], needs_master)
            for h in job.hosts
            if self._sizes(mix.hosts[h.name], [name])
        }
        home, master = mix.master(name)
        granted = p15.grant_master(box, job, needs_master, pools[home.name].supply)
        started = p1.start_up(box, job, p15.start_master(box, job, granted))

        def own_box(title: str, column: int) -> Box:
            return net.box(f"{label}: {title}", column)

        end = own_box("end", end_column(job))
        dag = build_dag(own_box, end, job, started, copy.cap, pools, self._unfolded[name])
        dag.t_end.put(ended, pools[home.name].supply.returns[master])
        vary_runs(job, t_ini, net.drafts[first_of_job:])
        return _Built(copy, granted, dag)

    def _pool(self, copy: _Copy, h: Host, needs_master: Arcs) -> Pool:
        """What one job asks of one host, when it has the turn, and what it holds."""
        mix, job, host = self._mix, self._mix.jobs[copy.name], self._hosts[h.name]
        queue, box = mix.queue_of(copy.name), self._net.box(f"{copy.label}: {h.name}", -1)
        sub, share, level = (
            box.subnet("P18", job.source),
            host.shares[queue.name],
            host.levels.get(queue.name),
        )
        copy.held[h.name] = p17.limit(box.subnet("P17", job.source), "p_job", h, queue.job_maximum)
        turn, margin = one(sub.place("turn")), p18.margin(sub, level) if level else None
        own, room = {}, {}
        for size in self._sizes(h, [copy.name]):
            own[size] = total(
                {copy.held[h.name][0]: h.use(size)},
                times(h.use(size) // level.unit, one(margin)) if level else {},
            )
            capped = {copy.held[h.name][0]: h.use(size)} if queue.job_maximum < 100 else {}
            room[size] = total(host.resources.room[size], share.room[size], capped)
        supply = Supply(
            room=room,
            takes={
                s: total(turn, host.resources.room[s], share.room[s], share.takes[s], own[s])
                for s in own
            },
            puts={s: total(host.beat.spent, share.puts[s]) for s in own},
            returns={s: total(host.resources.room[s], share.returns[s], own[s]) for s in own},
            permit=host.beat.permit,
            after_eviction=turn,
            prelaunch=Priority.PRELAUNCH
            if copy.name in self._coupled
            else Priority.PRELAUNCH_ON_OFFER,
            precedence=self._precedence(copy.name),
        )
        demand, requests = p18.requests(box, job, h, copy.cap, room)
        home, master = mix.master(copy.name)
        if home is h:
            requests["master"] = Condition(total(needs_master, room[master]))
        p17.contest(
            box.subnet("P17", job.source), share, host.beat.permit, requests, self._offering
        )
        offers = p18.offer(box, job, copy.positions, requests, share.leads, turn, self._offering)
        if level and margin:
            p18.hold_to_level(sub, level, margin, offers, requests, share.leads, self._offering)
        p18.decline(sub, turn, host.beat.permit, demand, copy.cap, bool(self._coupled))
        return Pool(box, supply, demand)

    def _precedence(self, name: str) -> int:
        """Jobs that run once evict in the order of their submission. Others draw lots."""
        starts = {
            n: j.workload.start for n, j in self._mix.jobs.items() if isinstance(j.workload, Once)
        }
        return sorted(starts, key=starts.__getitem__).index(name) if starts else 0

    def _rewards(self, built: Mapping[str, list[_Built]]) -> Iterator[Reward]:
        mix = self._mix
        dags = [each.dag for copies in built.values() for each in copies]
        for host in self._hosts.values():
            yield from measures.host_rewards(host.resources, dags)
        cores = sum(host.total_cores or 0 for host in mix.hosts.values())
        wholes = {n: h.capacity * cores / (h.total_cores or 1) for n, h in mix.hosts.items()}

        def held_by(classes: list[str]) -> list[tuple[str, int, float]]:
            return [
                (place, tokens, wholes[host])
                for name in classes
                for each in built[name]
                for host, (place, tokens) in each.copy.held.items()
            ]

        for queue in mix.in_use:
            held = held_by(mix.classes_in(queue))
            yield measures.share_held(("queues", queue.name, "utilization"), held)
        for name in built:
            yield measures.share_held(("jobs", name, "utilization"), held_by([name]))
        for name, copies in built.items():
            yield from measures.vertex_rewards(("jobs", name), [each.dag for each in copies])


def _spans(name: str, submit: Draft, copies: list[_Built]) -> Iterator[Span]:
    """A job waits to be admitted, then for its master's container, and then it runs."""
    job = "jobs", name
    yield (wait := measures.span((), submit, *(each.copy.t_ini for each in copies)))
    for each in copies:
        queued = measures.span(
            (*job, "queueing_time"), each.copy.t_ini, each.granted, continues=wait
        )
        yield queued
        yield measures.span(
            (*job, "response_time"), each.granted, each.dag.t_end, continues=queued, primary=True
        )
        yield from measures.vertex_spans(job, each.granted, each.dag)
