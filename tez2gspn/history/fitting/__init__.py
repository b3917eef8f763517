"""The parts of an imported model, each fitted to what the tasks and containers of a run did.

Nothing is fitted to the run's total time. Each part of the model, and what it is in the log:

- a task's work: the time of the attempt that it kept, after its last input was there and its
  container had warmed up. A task of a cross product needs only its own chunks.
- `taskWeights`: each task's work, in the order in which the tasks began it. What differs between
  pooled runs, or 5 % with one run, is the variance instead.
- `cpuShare`: the CPU counters over that work; all of it where there are none. The work is what a
  task would take alone, so the logged contention is taken out.
- `crowding`: a line through each task's time for a second of CPU, against the tasks on its node.
  Where the loads differed little, MapReduce tasks that stream data are taken to wait for one
  another's disks, and others for no neighbour.
- `runVariation`: 4 %, corrected by how the total work of pooled runs differs.
- `nodes`, `node_memory`: the most nodes that any run on that cluster used or that the session's
  containers need, and YARN's setting for a node. Where that is absent or too small for what ran,
  YARN's largest container, or else the least memory that would do.
- container sizes: the settings of Tez, Hive or MapReduce.
- launch time: the sum of two times: a task's wait for a new container once there was room, and the
  extra time of a container's first task. If only the first wave started containers, they slowed one
  another. Then it is the quickest of those starts, or the master's start if that was quicker. That
  can still be too slow for `reuse=0`, so log a run without reuse if the answer matters.
- `reuseTime`, `idleTimeout`: the usual gap between two tasks in one container; Tez's settings.
- `heartbeat`: the gap between two of the first containers on one node, up to YARN's setting.
- start-up time: the time to the first release, and what the first wave of containers took beyond
  later ones. For MapReduce it runs from submission.
- `releaseDelay`: how much later than the first a vertex that reads a table was released.
- `amStartTime`: from submission to the DAG's start, less a session's idle time.
- `closeTime`: from the last task's end to the DAG's.
- failures: the share and the time of each vertex's failed attempts. Where none failed, an attempt
  fails half way.
- `maxConcurrency`: the settings.
- slow start: the vertex's manager and the settings; Hive's map vertices start at once. Where the
  release times contradict that, it is read off them, as is MapReduce's without its `_conf.xml`.
- edges: the plan. A union is one edge from each member, and a custom edge is scatter-gather. A
  vertex of Hive's that reads a table, and began just after another had ended in every pooled run,
  gets an edge from that one, since dynamic partition pruning holds it so. One run cannot tell that
  from splits that were slow to compute.

A wait of more than ten heartbeats for a container or for the master is taken as a wait behind
another application, and is left out. So are attempts that were killed, preempted by YARN,
speculative or run again, and a restart of the master.
"""
