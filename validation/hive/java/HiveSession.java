import java.security.PrivilegedExceptionAction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.DriverFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.exec.FunctionRegistry;
import org.apache.hadoop.hive.ql.processors.SetProcessor;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.codehaus.jettison.json.JSONArray;
import org.codehaus.jettison.json.JSONObject;

/** One user's session of Hive, with a Tez master of its own. Only one thread may use it. */
class HiveSession {
  private static final int MOST_ROWS = 5000;
  private final HiveConf settings;
  private final UserGroupInformation user;
  private final SessionState state;

  /** The master starts here, so that it never logs a query's own settings as the session's. */
  HiveSession(String name, HiveConf settings) throws Exception {
    user = UserGroupInformation.createRemoteUser(name);
    this.settings = settings;
    String queue = settings.get("tez.queue.name");
    state = asUser(() -> SessionState.start(new SessionState(settings, name)));
    settings.set("tez.queue.name", queue); // Hive has unset it, and its hook would log no queue
    FunctionRegistry.registerTemporaryUDF("io_wait", IoWait.class);
  }

  /** Runs the statements, and answers with the last one's id and rows. Their SETs end with them. */
  void run(JSONArray statements, JSONObject answer) throws Exception {
    Deque<Runnable> undo = new ArrayDeque<>();
    try {
      for (int i = 0; i < statements.length(); i++) {
        String statement = statements.getString(i);
        if (statement.regionMatches(true, 0, "set ", 0, 4)) {
          undo.push(restorer(statement.substring(4).split("=")[0].strip()));
          new SetProcessor().run(statement.substring(4));
        } else {
          asUser(() -> execute(statement, answer));
        }
      }
    } finally {
      undo.forEach(Runnable::run);
    }
  }

  /** Returns when YARN has its room back, since the next master sizes its maps by what is free. */
  void close(ResourceManager manager) throws Exception {
    var tez = state.getTezSession() == null ? null : state.getTezSession().getSession();
    ApplicationId id = tez == null ? null : tez.getAppMasterApplicationId();
    asUser(
        () -> {
          state.close();
          return null;
        });
    if (id == null) {
      return;
    }
    var application = manager.getRMContext().getRMApps().get(id);
    var attempt = application.getCurrentAppAttempt().getAppAttemptId();
    while (!application.isAppInCompletedStates()
        || manager.getResourceScheduler().getSchedulerAppInfo(attempt) != null) {
      Thread.sleep(100);
    }
  }

  private JSONObject execute(String statement, JSONObject answer) throws Exception {
    try (IDriver driver = DriverFactory.newDriver(settings)) {
      driver.run(statement);
      List<String> rows = new ArrayList<>();
      if (driver.getFetchTask() != null) {
        driver.setMaxRows(MOST_ROWS);
        driver.getResults(rows);
      }
      return answer.put("query", driver.getQueryState().getQueryId()).put("rows", rows);
    }
  }

  /** Hive passes a Tez setting to a DAG according to where it was set, so that comes back too. */
  private Runnable restorer(String key) {
    String value = settings.getRaw(key);
    String[] sources = settings.getPropertySources(key);
    return () -> {
      state.getOverriddenConfigurations().remove(key);
      if (value == null) {
        settings.unset(key);
      } else {
        settings.set(key, value, sources == null ? null : sources[0]);
      }
    };
  }

  private <T> T asUser(PrivilegedExceptionAction<T> action) throws Exception {
    return user.doAs(action);
  }
}
