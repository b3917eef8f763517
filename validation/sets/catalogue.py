"""Every set whose mean error is published, by the name that the page and the reports use."""

from functools import partial

from sets import cs838, hive, local, mapreduce, replay, sharing, tpch, yarn

IN_THE_REPOSITORY = {
    "sessions": yarn.sessions,
    "hard_cases": yarn.hard_cases,
    "word_count": lambda: yarn.word_count()[:1],
    "word_count_both_ways": yarn.word_count,
    "task_counts": yarn.task_counts,
    "failure_rates": yarn.failure_rates,
    "hive_counts": hive.counts,
    "together": sharing.together,
    "users_thinking": sharing.users_thinking,
    "users_replayed": sharing.users_replayed,
    "replayed_hive": partial(replay.hive_days, replay.HELD_OUT),
    "replayed_sample": partial(replay.hive_days, replay.SAMPLE),
    "replayed_days": partial(replay.scheduler_days, as_it_ran=True),
    "replayed_days_without_waits": partial(replay.scheduler_days, as_it_ran=False),
    "local_slots": local.other_slots,
    **{f"tpch_{kind}": partial(tpch.points, tpch.HELD_OUT, kind) for kind in tpch.KINDS},
    **{f"tuned_on_{kind}": partial(tpch.points, tpch.TUNED_ON, kind) for kind in tpch.KINDS},
    "paper_fluid": lambda: mapreduce.paper("fluid"),
    "paper_sim": lambda: mapreduce.paper("sim", cv=0.25),
}

# These logs have no licence. Each set names its folder, and is given that folder's path.
FROM_ELSEWHERE = {
    "hive_own": ("hive-logs", lambda folder: hive.repeats(folder).own),
    "hive_others": ("hive-logs", lambda folder: hive.repeats(folder).others),
    "hive_reuse": ("hive-logs", hive.reuse),
    "jhist_own": ("mapreduce-logs", lambda folder: mapreduce.jhist(folder).own),
    "jhist_slow_starts": ("mapreduce-logs", mapreduce.slow_starts),
    "jhist_from_two": ("mapreduce-logs", lambda folder: mapreduce.jhist(folder).from_two),
    "jhist_from_one": ("mapreduce-logs", lambda folder: mapreduce.jhist(folder).from_one),
    "long_reducers": (cs838.FOLDER, partial(cs838.points, "reducers", short=False)),
    "long_slow_starts": (cs838.FOLDER, partial(cs838.points, "slow start", short=False)),
    "short_reducers": (cs838.FOLDER, partial(cs838.points, "reducers", short=True)),
    "short_slow_starts": (cs838.FOLDER, partial(cs838.points, "slow start", short=True)),
}
