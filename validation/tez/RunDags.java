import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.hadoop.conf.Configuration;
import org.apache.tez.client.TezClient;
import org.apache.tez.common.counters.TaskCounter;
import org.apache.tez.dag.api.DAG;
import org.apache.tez.dag.api.Edge;
import org.apache.tez.dag.api.EdgeProperty;
import org.apache.tez.dag.api.InputDescriptor;
import org.apache.tez.dag.api.OutputDescriptor;
import org.apache.tez.dag.api.ProcessorDescriptor;
import org.apache.tez.dag.api.TezConfiguration;
import org.apache.tez.dag.api.UserPayload;
import org.apache.tez.dag.api.Vertex;
import org.apache.tez.dag.api.client.DAGStatus;
import org.apache.tez.runtime.api.AbstractLogicalIOProcessor;
import org.apache.tez.runtime.api.AbstractLogicalInput;
import org.apache.tez.runtime.api.AbstractLogicalOutput;
import org.apache.tez.runtime.api.Event;
import org.apache.tez.runtime.api.InputContext;
import org.apache.tez.runtime.api.LogicalInput;
import org.apache.tez.runtime.api.LogicalOutput;
import org.apache.tez.runtime.api.OutputContext;
import org.apache.tez.runtime.api.ProcessorContext;
import org.apache.tez.runtime.api.Reader;
import org.apache.tez.runtime.api.Writer;
import org.apache.tez.runtime.api.events.CompositeDataMovementEvent;
import org.apache.tez.runtime.api.events.CompositeRoutedDataMovementEvent;
import org.apache.tez.runtime.api.events.DataMovementEvent;
import org.codehaus.jettison.json.JSONArray;
import org.codehaus.jettison.json.JSONObject;

/**
 * Runs DAGs on Apache Tez in local mode, with no network. Tasks wait for their inputs and then
 * sleep, so two cores can stand for many slots. Each argument is a folder with a dag.json, and
 * gets the history log.
 */
public class RunDags {
  public static void main(String[] folders) throws Exception {
    for (String folder : folders) {
      run(new File(folder).getAbsoluteFile().toPath());
    }
    System.exit(0);
  }

  private static void run(Path folder) throws Exception {
    JSONObject description = new JSONObject(Files.readString(folder.resolve("dag.json")));
    TezConfiguration settings = new TezConfiguration();
    Map.of(
            "tez.local.mode", "true",
            "tez.local.mode.without.network", "true",
            "tez.am.tez-ui.webservice.enable", "false",
            "tez.ignore.lib.uris", "true",
            "fs.defaultFS", "file:///",
            "tez.staging-dir", folder.resolve("staging").toString(),
            "tez.simple.history.logging.dir", folder.toString(),
            "tez.am.sleep.time.before.exit.millis", "500")
        .forEach(settings::set);
    configure(settings, description);
    TezClient client = TezClient.create("validation", settings, true);
    client.start();
    client.waitTillReady();
    try {
      complete(client, description);
    } finally {
      client.stop();
    }
  }

  /** Copies the description's settings into the configuration. */
  static void configure(Configuration settings, JSONObject description) throws Exception {
    JSONObject own = description.getJSONObject("settings");
    for (int i = 0; i < own.length(); i++) {
      settings.set(own.names().getString(i), own.getString(own.names().getString(i)));
    }
  }

  /** Submits the DAG that is described, and waits for it to succeed. */
  static void complete(TezClient client, JSONObject description) throws Exception {
    DAGStatus status = client.submitDAG(dag(description)).waitForCompletion();
    if (status.getState() != DAGStatus.State.SUCCEEDED) {
      throw new IllegalStateException(description.get("name") + ": " + status.getDiagnostics());
    }
  }

  private static DAG dag(JSONObject description) throws Exception {
    DAG dag = DAG.create(description.getString("name"));
    JSONArray vertices = description.getJSONArray("vertices");
    for (int i = 0; i < vertices.length(); i++) {
      JSONObject vertex = vertices.getJSONObject(i);
      ProcessorDescriptor processor =
          ProcessorDescriptor.create(Sleep.class.getName()).setUserPayload(Sleep.payload(vertex));
      int tasks = vertex.getJSONArray("sleep_ms").length();
      dag.addVertex(Vertex.create(vertex.getString("name"), processor, tasks));
    }
    JSONArray edges = description.getJSONArray("edges");
    for (int i = 0; i < edges.length(); i++) {
      JSONArray edge = edges.getJSONArray(i);
      EdgeProperty property =
          EdgeProperty.create(
              EdgeProperty.DataMovementType.valueOf(edge.getString(2)),
              EdgeProperty.DataSourceType.PERSISTED,
              EdgeProperty.SchedulingType.SEQUENTIAL,
              OutputDescriptor.create(Announce.class.getName()),
              InputDescriptor.create(Await.class.getName()));
      dag.addEdge(
          Edge.create(dag.getVertex(edge.getString(0)), dag.getVertex(edge.getString(1)), property));
    }
    return dag;
  }

  /** A task that sleeps. Its first attempts may fail half way, and it may report an input size. */
  public static class Sleep extends AbstractLogicalIOProcessor {
    private static final List<String> COLUMNS = List.of("sleep_ms", "failures", "input_bytes");

    public Sleep(ProcessorContext context) {
      super(context);
    }

    /** A row of COLUMNS for each task, with 0 where the vertex has no such list. */
    static UserPayload payload(JSONObject vertex) throws Exception {
      int tasks = vertex.getJSONArray("sleep_ms").length();
      ByteBuffer rows = ByteBuffer.allocate(Long.BYTES * COLUMNS.size() * tasks);
      for (int task = 0; task < tasks; task++) {
        for (String column : COLUMNS) {
          rows.putLong(vertex.has(column) ? vertex.getJSONArray(column).getLong(task) : 0);
        }
      }
      return UserPayload.create(rows.flip());
    }

    private long own(String column) {
      int cell = COLUMNS.size() * getContext().getTaskIndex() + COLUMNS.indexOf(column);
      return getContext().getUserPayload().getPayload().getLong(Long.BYTES * cell);
    }

    @Override
    public void run(Map<String, LogicalInput> inputs, Map<String, LogicalOutput> outputs)
        throws Exception {
      for (LogicalInput input : inputs.values()) {
        ((Await) input).missing.await();
      }
      if (getContext().getTaskAttemptNumber() < own("failures")) {
        Thread.sleep(own("sleep_ms") / 2);
        throw new IOException("a planned failure");
      }
      Thread.sleep(own("sleep_ms"));
      TaskCounter input =
          inputs.isEmpty() ? TaskCounter.INPUT_SPLIT_LENGTH_BYTES : TaskCounter.SHUFFLE_BYTES;
      getContext().getCounters().findCounter(input).increment(own("input_bytes"));
    }

    @Override
    public void initialize() {}

    @Override
    public void handleEvents(List<Event> events) {}

    @Override
    public void close() {}
  }

  /** Holds no data: it counts the events that Tez routes to the task. */
  public static class Await extends AbstractLogicalInput {
    final CountDownLatch missing;

    public Await(InputContext context, int sources) {
      super(context, sources);
      missing = new CountDownLatch(sources);
    }

    @Override
    public List<Event> initialize() {
      getContext().requestInitialMemory(0, null);
      return List.of();
    }

    @Override
    public void handleEvents(List<Event> events) {
      for (Event event : events) {
        if (event instanceof DataMovementEvent || event instanceof CompositeRoutedDataMovementEvent) {
          missing.countDown();
        }
      }
    }

    @Override
    public void start() {}

    @Override
    public Reader getReader() {
      return null;
    }

    @Override
    public List<Event> close() {
      return List.of();
    }
  }

  public static class Announce extends AbstractLogicalOutput {
    public Announce(OutputContext context, int partitions) {
      super(context, partitions);
    }

    @Override
    public List<Event> initialize() throws IOException {
      getContext().requestInitialMemory(0, null);
      return List.of();
    }

    @Override
    public List<Event> close() {
      return List.of(
          CompositeDataMovementEvent.create(0, getNumPhysicalOutputs(), ByteBuffer.allocate(1)));
    }

    @Override
    public void start() {}

    @Override
    public void handleEvents(List<Event> events) {}

    @Override
    public Writer getWriter() {
      return null;
    }
  }
}
