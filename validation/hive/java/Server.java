import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.tez.test.MiniTezCluster;
import org.codehaus.jettison.json.JSONException;
import org.codehaus.jettison.json.JSONObject;

/** A MiniTezCluster with embedded Hive. It answers requests, each a line of JSON, until they end. */
public class Server {
  private static final PrintStream ANSWERS = System.out;
  // Hive ties a session to a thread.
  private static final Map<String, ExecutorService> THREADS = new ConcurrentHashMap<>();
  private static final ThreadLocal<HiveSession> SESSION = new ThreadLocal<>();
  private static volatile MiniTezCluster cluster;

  public static void main(String[] arguments) {
    System.setOut(System.err);
    try {
      requireOnlyLoopback();
      var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String line; (line = requests.readLine()) != null; ) {
        JSONObject request = new JSONObject(line);
        THREADS
            .computeIfAbsent(request.optString("session"), s -> Executors.newSingleThreadExecutor())
            .submit(() -> answer(request));
      }
    } catch (Throwable fault) {
      fault.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  private static Void answer(JSONObject request) throws JSONException {
    JSONObject answer = new JSONObject().put("id", request.get("id"));
    try {
      switch (request.getString("action")) {
        case "start" -> start(request.getInt("nodes"), configured(new Configuration(), request));
        case "open" ->
            SESSION.set(
                new HiveSession(request.getString("user"), configured(new HiveConf(), request)));
        case "run" -> SESSION.get().run(request.getJSONArray("statements"), answer);
        case "close" -> SESSION.get().close(cluster.getResourceManager());
        case "query_data" -> QueryData.keep(request, cluster.getConfig());
        default -> throw new IllegalArgumentException("No such action.");
      }
    } catch (Throwable fault) {
      fault.printStackTrace();
      answer.put("error", (fault.getCause() == null ? fault : fault.getCause()).toString());
    }
    ANSWERS.println(answer);
    return null;
  }

  private static <C extends Configuration> C configured(C settings, JSONObject request)
      throws JSONException {
    JSONObject own = request.getJSONObject("settings");
    for (Iterator<?> keys = own.keys(); keys.hasNext(); ) {
      String key = (String) keys.next();
      settings.set(key, own.getString(key));
    }
    return settings;
  }

  private static void start(int nodes, Configuration settings) throws Exception {
    cluster = new MiniTezCluster("cluster", nodes, 1, 1);
    cluster.init(settings);
    cluster.start();
    if (!cluster.waitForNodeManagersToConnect(240_000)) {
      throw new IllegalStateException("The NodeManagers did not connect.");
    }
    // Hive makes configurations of its own, from the files on the class path.
    for (String name : List.of("yarn-site.xml", "hive-site.xml")) {
      try (OutputStream file = Files.newOutputStream(Path.of("conf", name))) {
        cluster.getConfig().writeXml(file);
      }
    }
  }

  /** YARN listens on every interface, and runs any command that it is sent. */
  private static void requireOnlyLoopback() throws IOException {
    List<String> interfaces =
        Files.readAllLines(Path.of("/proc/self/net/dev")).stream()
            .filter(line -> line.contains(":"))
            .map(line -> line.split(":")[0].strip())
            .toList();
    if (!interfaces.equals(List.of("lo"))) {
      throw new IllegalStateException(
          "YARN runs only where loopback is the one interface, and here are " + interfaces);
    }
  }
}
