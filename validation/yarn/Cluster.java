import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.tez.test.MiniTezCluster;
import org.codehaus.jettison.json.JSONObject;

/** A MiniTezCluster that runs the plan.json of the working folder, and then ends the JVM. */
public class Cluster {
  interface Work {
    void run(Configuration cluster, JSONObject plan) throws Exception;
  }

  static void run(Work work) {
    try {
      requireOnlyLoopback();
      JSONObject plan = new JSONObject(Files.readString(Path.of("plan.json")));
      Configuration settings = new Configuration();
      RunDags.configure(settings, plan);
      MiniTezCluster cluster = new MiniTezCluster("cluster", plan.getInt("nodes"), 1, 1);
      cluster.init(settings);
      cluster.start();
      if (!cluster.waitForNodeManagersToConnect(120_000)) {
        throw new IllegalStateException("The NodeManagers did not connect.");
      }
      work.run(cluster.getConfig(), plan);
      // A master closes its history only as it ends.
      for (RMApp application : cluster.getResourceManager().getRMContext().getRMApps().values()) {
        while (!application.isAppInCompletedStates()) {
          Thread.sleep(200);
        }
      }
    } catch (Throwable fault) {
      fault.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    Runtime.getRuntime().halt(0);
  }

  /** Tells the driver that the JVMs have started, and waits until other clusters' have too. */
  static void awaitOthers() throws IOException {
    Files.createFile(Path.of("ready"));
    System.in.read();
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
          "YARN runs only where loopback is the one interface, and here are "
              + interfaces
              + ". Start it with run_yarn.py.");
    }
  }
}
