// The methods of EventWriter can be called only from its own package.
package org.apache.hadoop.mapreduce.jobhistory;

import java.io.*;
import java.nio.file.Files;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.logaggregation.*;

/**
 * Writes test logs with Hadoop's own code: a made-up job's history in both encodings, its settings,
 * and what `yarn logs` prints for a Tez history. It uses only local files.
 *
 * <p>Arguments: the folder to write in, a folder for scratch files, and a simple-history file.
 */
public class WriteLogs {
  static final long EPOCH = 1_700_000_000_000L;
  static final String SECRET = "planted-secret";
  static final JobID JOB = new JobID(Long.toString(EPOCH), 1);
  static final ApplicationId APP = ApplicationId.newInstance(EPOCH, 1);
  static final ApplicationAttemptId MASTER = ApplicationAttemptId.newInstance(APP, 1);
  static final List<HistoryEvent> events = new ArrayList<>();
  static int containers = 1;

  public static void main(String[] arguments) throws Exception {
    File folder = new File(arguments[0]);
    job();
    for (EventWriter.WriteMode mode : EventWriter.WriteMode.values()) {
      File file = new File(folder, JOB + "-" + mode.name().toLowerCase() + ".jhist");
      try (var out = new FSDataOutputStream(new FileOutputStream(file), null)) {
        EventWriter writer = new EventWriter(out, mode);
        for (HistoryEvent event : events) writer.write(event);
        writer.flush();
      }
    }
    Configuration settings = new Configuration(false);
    settings.set("javax.jdo.option.ConnectionPassword", SECRET);
    settings.set("mapreduce.input.fileinputformat.inputdir", "/" + SECRET + "/2023-11-14");
    settings.setFloat("mapreduce.job.reduce.slowstart.completedmaps", 1);
    settings.setInt("mapreduce.map.memory.mb", 2048);
    settings.setInt("mapreduce.reduce.memory.mb", 2048);
    settings.setBoolean("mapreduce.map.speculative", true);
    try (var out = new FileOutputStream(new File(folder, JOB + "_conf.xml"))) {
      settings.writeXml(out);
    }
    System.setOut(new PrintStream(new File(folder, "yarn-logs.txt")));
    yarnLogs(new File(arguments[1]), new File(arguments[2]));
  }

  static long at(double seconds) {
    return EPOCH + Math.round(1000 * seconds);
  }

  /** Six maps on three slots, of which one fails once and one has a twin, then two reducers. */
  static void job() {
    events.add(new AMStartedEvent(MASTER, at(2), container(1), SECRET, 1, 8042, at(0)));
    events.add(new JobSubmittedEvent(JOB, SECRET, SECRET, at(0), SECRET, Map.of(), SECRET));
    events.add(new JobInitedEvent(JOB, at(4), 6, 2, "INITED", false));
    for (int task = 0; task < 8; task++) {
      TaskType type = task < 6 ? TaskType.MAP : TaskType.REDUCE;
      events.add(new TaskStartedEvent(new TaskID(JOB, type, task % 6), at(4), type, SECRET));
    }
    succeed(TaskType.MAP, 0, 0, 6, 16);
    succeed(TaskType.MAP, 1, 0, 6, 17);
    lose(2, 0, 6, 9, "FAILED", SECRET);
    succeed(TaskType.MAP, 2, 1, 10, 20);
    succeed(TaskType.MAP, 3, 0, 17, 27);
    succeed(TaskType.MAP, 4, 0, 18, 28);
    succeed(TaskType.MAP, 5, 0, 21, 33);
    lose(5, 1, 29, 33, "KILLED", "Speculation: " + SECRET + " succeeded first!");
    succeed(TaskType.REDUCE, 0, 0, 34, 54);
    succeed(TaskType.REDUCE, 1, 0, 34, 56);
    Counters none = new Counters();
    events.add(new JobFinishedEvent(JOB, at(56.1), 6, 2, 1, 0, 1, 0, none, none, none));
  }

  static ContainerId container(int number) {
    return ContainerId.newContainerId(MASTER, number);
  }

  static TaskAttemptID start(TaskType type, int task, int number, double start) {
    TaskAttemptID id = new TaskAttemptID(new TaskID(JOB, type, task), number);
    events.add(new TaskAttemptStartedEvent(id, type, at(start), SECRET + task % 2, 8042, 13562,
        container(++containers), "NODE_LOCAL", "VIRGIN"));
    return id;
  }

  static void lose(int task, int number, double start, double end, String status, String why) {
    TaskAttemptID id = start(TaskType.MAP, task, number, start);
    events.add(new TaskAttemptUnsuccessfulCompletionEvent(id, TaskType.MAP, status, at(end),
        SECRET, why));
  }

  static void succeed(TaskType type, int task, int number, double start, double end) {
    TaskAttemptID id = start(type, task, number, start);
    Counters counters = new Counters();
    counters.findCounter(TaskCounter.CPU_MILLISECONDS).setValue(at(end) - at(start) - 1000);
    counters.findCounter(TaskCounter.GC_TIME_MILLIS).setValue(250);
    if (type == TaskType.MAP) {
      counters.findCounter("hdfs", FileSystemCounter.BYTES_READ).setValue(1L << 32);
      counters.findCounter(TaskCounter.MAP_INPUT_RECORDS).setValue(1000 + task);
      events.add(new MapAttemptFinishedEvent(id, type, "SUCCEEDED", at(end - 1), at(end), SECRET,
          1, SECRET, SECRET, counters, null, at(start)));
    } else {
      counters.findCounter(TaskCounter.REDUCE_SHUFFLE_BYTES).setValue(5000);
      events.add(new ReduceAttemptFinishedEvent(id, type, "SUCCEEDED", at(start + 4),
          at(start + 6), at(end), SECRET, 1, SECRET, SECRET, counters, null, at(start)));
    }
    events.add(new TaskFinishedEvent(id.getTaskID(), id, at(end), type, "SUCCEEDED", counters,
        at(start)));
  }

  /** Aggregates three containers' logs as a node does, and prints them as the client does. */
  static void yarnLogs(File scratch, File history) throws Exception {
    Configuration conf = new Configuration();
    conf.set("yarn.nodemanager.remote-app-log-dir", scratch + "/remote");
    UserGroupInformation user = UserGroupInformation.getCurrentUser();
    String name = user.getShortUserName();
    Path remote = LogAggregationUtils.getRemoteNodeLogFileForApp(new Path(scratch + "/remote"),
        APP, name, NodeId.newInstance(SECRET, 8041), "logs-tfile");
    new File(remote.getParent().toString()).mkdirs();
    try (var writer = new AggregatedLogFormat.LogWriter()) {
      writer.initialize(conf, remote, user);
      for (int number : new int[] {2, 1, 3}) {
        var logs = Files.createDirectories(
            new File(scratch, APP + "/" + container(number)).toPath());
        Files.writeString(logs.resolve("stderr"), "");
        Files.writeString(logs.resolve("launch_container.sh"), "export PASSWORD=" + SECRET + "\n");
        Files.writeString(logs.resolve("stdout"), "{\"entity\": \"" + SECRET + "\"}");
        if (number == 1) Files.copy(history.toPath(), logs.resolve("history.txt." + MASTER));
        writer.append(new AggregatedLogFormat.LogKey(container(number)),
            new AggregatedLogFormat.LogValue(List.of(scratch.toString()), container(number), name));
      }
    }
    ContainerLogsRequest request = new ContainerLogsRequest();
    request.setAppId(APP);
    request.setAppOwner(name);
    request.setBytes(Long.MAX_VALUE);
    LogCLIHelpers client = new LogCLIHelpers();
    client.setConf(conf);
    client.dumpAllContainersLogs(request);
  }
}
