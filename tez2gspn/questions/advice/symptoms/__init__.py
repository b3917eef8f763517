"""One file for each trouble. Its `find` gives the evidence, the cost and the remedy.

Each kind, and what the log shows of it:

- failed, unfinished: why the run failed, from a fixed list of diagnostics, or what it still waited
  for. Without `partial` that is the error's message.
- failures: attempts failed, and for which of those reasons.
- waiting for a session: the time in Hive's query id is long before the DAG's submission. Compiling
  and locks are in that time too.
- waiting for the master, waiting for YARN: the master or a container took more than ten heartbeats
  to come. The predicted times leave that out.
- cold session: starting containers was 30 % of a Hive query.
- slow splits, slow commit: the time before a vertex's first task, or after the job's last.
- empty splits, small files, unsplittable: most tasks read nothing; over a thousand files of under 1
  MB; a split far larger than any setting asks for.
- skew, straggler: some tasks take over twice the usual time, with more data or without. No count
  divides such a task.
- one reducer: a Hive reducer has one task, which the plan demands or may demand.
- broadcast: tasks load a map join's small tables of over 20 MB.
- no vectorization: tasks that compute took over a million rows each, one at a time.
- waiting tasks: Hive's tasks computed for under a quarter of their time.
- slow shuffle: reducers spent half their time fetching and merging, at under 20 MB a second.
- slow node: nearly all of at least four tasks on a node took 1.3 times as long for their input.
- garbage collection, spills: it takes a tenth of a vertex's time; tasks wrote their output more
  than once.
- preemption, preemption by the master, lost output: attempts were killed or run again.
- uber: a MapReduce job ran its tasks one after another, inside its master.
"""
