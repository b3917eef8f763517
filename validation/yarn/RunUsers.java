import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configuration;
import org.apache.tez.client.TezClient;
import org.apache.tez.dag.api.TezConfiguration;
import org.codehaus.jettison.json.JSONArray;
import org.codehaus.jettison.json.JSONObject;

/**
 * Runs DAGs of sleeping tasks on YARN. The plan's users run side by side. Each thinks, runs an
 * application, and thinks again, until its list or the plan's time is used up. An application is
 * one DAG, or a session whose first DAG warms it up.
 */
public class RunUsers {
  public static void main(String[] arguments) {
    Cluster.run(RunUsers::runAll);
  }

  private static void runAll(Configuration cluster, JSONObject plan) throws Exception {
    JSONArray users = plan.getJSONArray("users");
    if (!plan.getBoolean("session")) {
      Cluster.awaitOthers();
    }
    long last = System.currentTimeMillis() + plan.optLong("submit_for_ms", Integer.MAX_VALUE);
    List<Callable<Void>> loops = new ArrayList<>();
    for (int i = 0; i < users.length(); i++) {
      JSONArray applications = users.getJSONArray(i);
      loops.add(() -> runUser(cluster, applications, last));
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    for (Future<Void> loop : threads.invokeAll(loops)) {
      loop.get();
    }
  }

  private static Void runUser(Configuration cluster, JSONArray applications, long last)
      throws Exception {
    for (int i = 0; i < applications.length(); i++) {
      JSONObject application = applications.getJSONObject(i);
      long think = application.optLong("think_ms");
      if (System.currentTimeMillis() + think > last) {
        break;
      }
      Thread.sleep(think);
      runApplication(cluster, application);
    }
    return null;
  }

  private static void runApplication(Configuration cluster, JSONObject application)
      throws Exception {
    TezConfiguration settings = new TezConfiguration(cluster);
    RunDags.configure(settings, application);
    JSONArray dags = application.getJSONArray("dags");
    boolean session = dags.length() > 1;
    TezClient client = TezClient.create("validation", settings, session);
    client.start();
    for (int i = 0; i < dags.length(); i++) {
      RunDags.complete(client, dags.getJSONObject(i));
      if (session && i == 0) {
        Cluster.awaitOthers();
      }
    }
    client.stop();
  }
}
