"""A `Mix` becomes a `Net`: a copy of a class's subnet for each of its jobs that run at once."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from tez2gspn.metamodels.cluster import Queue
from tez2gspn.metamodels.job import Job
from tez2gspn.metamodels.measures import WITHOUT_COPY, Measures, Reward, Span
from tez2gspn.metamodels.mix import Mix
from tez2gspn.metamodels.net import Arcs, Net
from tez2gspn.metamodels.workload import Once
from tez2gspn.transforms.to_net import measures
from tez2gspn.transforms.to_net.admission import Admission, Gate
from tez2gspn.transforms.to_net.builder import Box, Draft, NetBuilder, one, summed, total
from tez2gspn.transforms.to_net.dag import BuiltDag, Pool, build_dag, end_column, vary_runs
from tez2gspn.transforms.to_net.patterns import p1_scenario as p1
from tez2gspn.transforms.to_net.patterns import p15_master as p15
from tez2gspn.transforms.to_net.patterns import p17_shares as p17
from tez2gspn.transforms.to_net.patterns import p18_ordering as p18
from tez2gspn.transforms.to_net.patterns import p20_age as p20
from tez2gspn.transforms.to_net.patterns import p25_session as p25
from tez2gspn.transforms.to_net.patterns.p10_one_to_one import keep_lanes
from tez2gspn.transforms.to_net.patterns.p11_heartbeat import end_of_pause
from tez2gspn.transforms.to_net.patterns.p24_preemption import Victim
from tez2gspn.transforms.to_net.patterns.ports import BySize, Cap, Condition, Supply
from tez2gspn.transforms.to_net.priorities import Priority
from tez2gspn.transforms.to_net.shared_host import Account, SharedHost

_Ageing = Callable[[Box, str, Draft], p20.Age]


@dataclass
class _Copy:
    """One job's place in the net. `waiting` counts its ready tasks on all hosts, where it must."""

    name: str
    label: str
    t_ini: Draft
    age: p20.Age
    cap: Cap
    waiting: str | None
    accounts: dict[str, Account] = field(default_factory=dict)
    turns: dict[str, Arcs] = field(default_factory=dict)


@dataclass(frozen=True)
class _Built:
    copy: _Copy
    granted: Draft
    dag: BuiltDag
    wake: Draft | None  # where a later DAG of its session takes over


def mix_to_net(mix: Mix, unfold: bool, copies: Mapping[str, int]) -> Net:
    return _MixBuilder(mix, unfold, copies).net()


class _MixBuilder:
    def __init__(self, mix: Mix, unfold: bool, copies: Mapping[str, int]) -> None:
        self._mix, self._copies, self._net = mix, copies, NetBuilder()
        self._unfolded = {n: keep_lanes(job, unfold, copies[n]) for n, job in mix.jobs.items()}
        self._coupled = {n for n, job in mix.jobs.items() if job.cap and len(job.hosts) > 1}
        starts = {n: j.workload.start for n, j in mix.jobs.items() if isinstance(j.workload, Once)}
        self._ranks = {n: rank for rank, n in enumerate(sorted(starts, key=starts.__getitem__))}
        if mix.logged:  # YARN knows only the application
            by_age = sorted(mix.sessions, key=lambda names: mix.logged[names[0]].opened)
            self._ranks = {name: rank for rank, names in enumerate(by_age) for name in names}
        self._submissions: dict[str, p1.Submission] = {}
        self._openings: dict[str, p1.Submission] = {}  # of the first class of each session
        offering = Priority.OFFER_ON_ALL_HOSTS if self._coupled else Priority.OFFER
        self._hosts = {
            name: SharedHost(self._net, mix, host, (offering, number), copies)
            for number, (name, host) in enumerate(mix.hosts.items())
        }

    def net(self) -> Net:
        mix, net = self._mix, self._net
        rounds = net.box("round", -4, prefixed=False)
        round_ = p1.rounds(rounds, mix.source, len(mix.jobs)) if mix.runs_once else None
        submissions = self._submissions = {
            name: p1.workload(
                net.box(name, -4), job.source, job.workload, round_.begin if round_ else None
            )
            for name, job in mix.jobs.items()
            if job.workload
        }
        for name, *_ in mix.sessions:
            self._openings[name] = submissions[name]
            if round_ and (run := mix.logged.get(name)) and run.opened < run.start:
                box, source = net.box(f"{name} session", -4), mix.jobs[name].source
                self._openings[name] = p1.workload(box, source, Once(run.opened), round_.begin)
        admission = Admission(mix, self._hosts, self._openings, self._ranks)
        gates: dict[str, Gate] = {}
        ageing = {}
        for queue in mix.in_use:
            box = net.box(f"queue {queue.name}", -3)
            gates |= admission.gates(box, queue)
            ageing[queue.name] = self._ageing(box, queue)

        built: dict[str, list[_Built]] = {}
        for names in mix.sessions:
            name = names[0]
            labels = [f"{name} {number}" for number in range(1, self._copies[name] + 1)]
            labels = labels if len(labels) > 1 else [f"{name} job"]
            for label in labels:
                for each in self._session(names, label, gates[name], ageing[mix.jobs[name].queue]):
                    built.setdefault(own := each.copy.name, []).append(each)
                    each.dag.t_end.put(submissions[own].leaves, round_.job_ends if round_ else {})
        spans = [
            span
            for n, copies in built.items()
            for span in (
                _logged_spans(mix.jobs[n].queue, submissions[n].submit, copies[0])
                if mix.logged
                else _spans(n, submissions[n].submit, copies)
            )
        ]
        if round_:
            spans.append(measures.span(("makespan",), round_.begin, round_.end))
            for host in self._hosts.values():
                end_of_pause(host.box, host.host, host.beat, round_.end.takes)
                round_.begin.test(host.empty)
        facts = (v for name, job in mix.jobs.items() for v in measures.vertex_facts(job, name))
        declared = Measures(tuple(spans), tuple(self._rewards(built, gates)), tuple(facts))
        return net.freeze(mix.name, declared, mix.source)

    def _ageing(self, box: Box, queue: Queue) -> _Ageing | None:
        if self._mix.runs_once:
            return None
        copies = sum(self._copies[name] for name in self._mix.classes_in(queue))
        if (admitted := min(copies, self._mix.admitted(queue))) <= p20.MOST_POSITIONS:
            return p20.Positions(box, queue, admitted).age
        return p20.Ranks(box, queue, copies).age

    def _session(
        self, names: list[str], label: str, gate: Gate, ageing: _Ageing | None
    ) -> list[_Built]:
        """One copy of each of these classes, which share a master."""
        built: list[_Built] = []
        for name, later in zip_longest(names, names[1:]):
            own = label if len(names) == 1 else f"{name} job"
            built.append(self._job(name, own, gate, ageing, built[-1] if built else None, later))
        return built

    def _job(
        self,
        name: str,
        label: str,
        gate: Gate,
        ageing: _Ageing | None,
        before: _Built | None,
        later: str | None,
    ) -> _Built:
        """`before` and `later` are its neighbours in a session."""
        mix, net, job = self._mix, self._net, self._mix.jobs[name]
        first_of_job, box = len(net.drafts), net.box(label, -1)
        p_ini, t_ini = p1.scenario(box, job, Priority.ADMIT, 0)
        age = ageing(box, p_ini, t_ini) if ageing else p20.known(self._ranks[name], p_ini)
        yields = mix.has_circle_of_hosts and len(job.hosts) > 1
        waiting = box.subnet("P18", job.source).place("waiting_anywhere") if yields else None
        copy = _Copy(name, label, t_ini, age, p1.task_cap(box, job), waiting)
        needs_master = {} if before else p15.request_master(box, job, t_ini)
        used = [host for h in job.hosts if (host := self._hosts[h.name]).sizes([name])]
        pools = {host.host.name: self._pool(copy, host, used, needs_master) for host in used}

        (home, master), session = mix.master(name), box.subnet("P25", job.source)
        account, asking = copy.accounts[home.name], self._hosts[home.name].asking(job.queue, master)
        watched = summed(mark.watched for each in copy.accounts.values() for mark in each.marks)
        if before:
            granted = begun = t_ini.take(ready := one(session.place("ready")), account.own[master])
            before.dag.gone.put(ready)
        else:
            t_ini.take(one(gate.admitted)).put(asking, watched)
            takes = total(needs_master, asking, copy.turns[home.name], account.takes[master])
            granted = p15.grant_master(box, job, takes, account.puts[master])
            begun = p15.start_master(box, job, granted)
            if self._openings[name] is not self._submissions[name]:
                granted = begun = p25.await_dag(session, begun, self._submissions[name].queue)
        started = p1.start_up(box, job, begun)

        def own_box(title: str, column: int) -> Box:
            return net.box(f"{label}: {title}", column)

        end, wake = own_box("end", end_column(job)), None
        lingering = None if later else p15.linger(box, job)
        if later:
            idle, wake, pass_on = p25.idle(session, self._submissions[later].queue)
            lingering = idle, pass_on
        dag = build_dag(
            own_box, end, job, started, copy.cap, pools, self._unfolded[name], lingering=lingering
        )
        t_ini.put(*(host.reservation.changed for host in used))
        if later:
            dag.gone.take(watched).put(age.ended, account.own[master])
        else:
            dag.gone.take(gate.takes, watched).put(gate.puts, age.ended, account.releases[master])
        if before and before.wake:
            spares = before.dag.spares.get(home.name, {}), dag.spares.get(home.name, {})
            own = before.copy.accounts[home.name].own, account.own
            p25.inherit(session, before.wake.puts, spares, own)
            before.wake.put(watched)
        for host in used:
            self._expose(copy, host, pools[host.host.name], dag)
        vary_runs(job, t_ini, net.drafts[first_of_job:])
        return _Built(copy, granted, dag, wake)

    def _pool(
        self, copy: _Copy, host: SharedHost, used: list[SharedHost], needs_master: Arcs
    ) -> Pool:
        """What one job asks of one host, when it has the turn, and what it holds."""
        job, h = self._mix.jobs[copy.name], host.host
        box = self._net.box(f"{copy.label}: {h.name}", -1)
        sub = box.subnet("P18", job.source)
        account = copy.accounts[h.name] = host.account(box, copy.name)
        turn = copy.turns[h.name] = one(sub.place("turn"))
        demand, requests = p18.requests(box, job, h, copy.cap, copy.waiting)
        home, master = self._mix.master(copy.name)
        if home is h and needs_master:
            requests["master"] = master, Condition(needs_master)
        self._ask(box, copy, host, requests)
        p18.decline(sub, turn, host.beat.permit, demand, copy.cap, bool(self._coupled))

        def adding(arcs: BySize, *more: Arcs) -> BySize:
            return {size: total(own, *more) for size, own in arcs.items()}

        def counted(arcs: BySize) -> BySize:
            return {size: total(own, host.asking(job.queue, size)) for size, own in arcs.items()}

        # A job evicts for a task on another host only once that host has nothing to grant.
        others = summed(other.beat.permit for other in used if copy.waiting and other is not host)
        task, is_coupled = host.reservation.task, copy.name in self._coupled
        supply = Supply(
            room={s: total(host.resources.room[s], own) for s, own in account.allowed.items()},
            takes=adding(account.takes, turn, task),
            puts=account.puts,
            returns=adding(account.returns, task),
            releases=adding(account.releases, task),
            permit=total(host.beat.permit, others),
            after_eviction=total(turn, others),
            prelaunch=Priority.PRELAUNCH if is_coupled else Priority.PRELAUNCH_ON_OFFER,
            precedence=self._ranks.get(copy.name, 0),  # jobs that recur draw lots
        )
        demand = replace(demand, ready=counted(demand.ready), early=counted(demand.early))
        return Pool(box, supply, demand)

    def _ask(self, box: Box, copy: _Copy, host: SharedHost, requests: p18.Requests) -> None:
        """Each request that its limits allow takes part in the host's offers."""
        job, h, reservation = self._mix.jobs[copy.name], host.host, host.reservation
        account, share, asks = copy.accounts[h.name], host.shares[job.queue], {}
        for kind, (size, request) in requests.items():
            allowed = Condition(total(request.present, account.allowed[size]), request.absent)
            present, absent = allowed.present, total(allowed.absent, reservation.reserved)
            asks[kind] = Condition(total(present, host.resources.room[size]), absent)
            if host.preemptor:
                host.preemptor.plead(box.subnet("P24", job.source), job.queue, kind, allowed)
        puts = dict.fromkeys(asks, copy.turns[h.name])
        for kind, (size, request) in requests.items():
            if size in reservation.sizes:
                present = total(request.present, account.allowed[size])
                absent = total(request.absent, reservation.reserved, reservation.no_tasks)
                asks[f"{kind}_to_wait"] = Condition(present, absent)
                puts[f"{kind}_to_wait"] = total(host.beat.permit, reservation.reserved)
        sub = box.subnet("P17", job.source)
        for kind, ask in asks.items():
            p17.bid(sub, share, host.beat.permit, kind, ask, host.order)
        offers = {kind: (ask, puts[kind]) for kind, ask in asks.items()}
        sub = box.subnet("P18", job.source)
        p18.offer(sub, account.marks, copy.age, offers, share.leads, host.order)

    def _expose(self, copy: _Copy, host: SharedHost, pool: Pool, dag: BuiltDag) -> None:
        if not host.preemptor:
            return
        job, (home, master) = self._mix.jobs[copy.name], self._mix.master(copy.name)
        place, tokens = copy.accounts[host.host.name].held
        has_tasks = Condition({}, {place: tokens - (home.use(master) if home is host.host else 0)})
        victims = list(_victims(job, host, pool, dag, copy.cap))
        self._net.interrupted.update(place for victim in victims for place in victim.takes)
        sub = pool.box.subnet("P24", job.source)
        host.preemptor.expose(sub, job.queue, copy.age, has_tasks, victims)

    def _rewards(
        self, built: Mapping[str, list[_Built]], gates: Mapping[str, Gate]
    ) -> Iterator[Reward]:
        mix = self._mix
        dags = [each.dag for copies in built.values() for each in copies]
        for host in self._hosts.values():
            yield from measures.host_rewards(host.resources, dags)
        cores = sum(host.total_cores or 0 for host in mix.hosts.values())
        wholes = {n: h.capacity * cores / (h.total_cores or 1) for n, h in mix.hosts.items()}

        def held_by(classes: list[str]) -> list[tuple[str, int, float]]:
            return [
                (*account.held, wholes[host])
                for name in classes
                for each in built[name]
                for host, account in each.copy.accounts.items()
            ]

        for queue in mix.in_use:
            held = held_by(mix.classes_in(queue))
            yield measures.share_held(("queues", queue.name, "utilization"), held)
            if mix.logged:
                yield measures.share_held(("jobs", queue.name, "utilization"), held)
        if mix.logged:
            return
        for name in built:
            yield measures.share_held(("jobs", name, "utilization"), held_by([name]))
        for name, copies in built.items():
            yield from measures.vertex_rewards(("jobs", name), [each.dag for each in copies])
            if len(copies) < mix.copies(name):
                per = "jobs", name, "response_time"
                yield Reward(("jobs", name, WITHOUT_COPY), {gates[name].admitted: 1.0}, per=per)


def _victims(job: Job, host: SharedHost, pool: Pool, dag: BuiltDag, cap: Cap) -> Iterator[Victim]:
    """The newest containers first: spares, and then the tasks of the last vertex to have begun."""
    h, releases = host.host, pool.supply.releases
    for size, spare in dag.spares.get(h.name, {}).items():
        yield Victim("spare", h.use(size), spare, releases[size])
    for v in (v for v in reversed(job.vertices) if v.host.name == h.name):
        built, freed = dag.vertices[v.name], total(releases[v.container], one(cap.free))
        for number, lane in reversed(list(enumerate(built.tasks.lanes))):
            unready = built.early[number].asking if built.early else lane.asking
            for place in (*lane.preparing, *one(lane.idle)):
                yield Victim(v.name, h.use(v.container), one(place), total(unready, freed))
            for place in lane.working:
                yield Victim(v.name, h.use(v.container), one(place), total(lane.asking, freed))


def _logged_spans(queue: str, submit: Draft, run: _Built) -> Iterator[Span]:
    """A replay measures each run, and all the runs of a queue as one class."""
    end = run.dag.t_end
    yield (queued := measures.span(("jobs", queue, "queueing_time"), submit, run.granted))
    name = "jobs", queue, "response_time"
    yield measures.span(name, run.granted, end, continues=queued, primary=True)
    yield Span(f"whole.{end.id}", ("replayed", run.copy.name), (submit.id,), (end.id,))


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
