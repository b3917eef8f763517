import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.DriverFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.codehaus.jettison.json.JSONArray;
import org.codehaus.jettison.json.JSONObject;

/** Runs the plan's SQL statements in one session of embedded Hive, on YARN. */
public class RunHive {
  public static void main(String[] arguments) {
    Cluster.run(RunHive::runAll);
  }

  private static void runAll(Configuration cluster, JSONObject plan) throws Exception {
    // Hive makes configurations of its own, from the files on the class path.
    for (String name : new String[] {"yarn-site.xml", "hive-site.xml"}) {
      try (OutputStream file = Files.newOutputStream(Path.of("conf", name))) {
        cluster.writeXml(file);
      }
    }
    HiveConf settings = new HiveConf();
    SessionState session = SessionState.start(settings);
    Cluster.awaitOthers();
    JSONArray statements = plan.getJSONArray("statements");
    for (int i = 0; i < statements.length(); i++) {
      try (IDriver driver = DriverFactory.newDriver(settings)) {
        driver.run(statements.getString(i));
      }
    }
    session.close();
  }

  /** Local files that name no host. Tez ignores its least split size if all are on localhost. */
  public static class Unplaced extends LocalFileSystem {
    public Unplaced() {
      super(
          new RawLocalFileSystem() {
            @Override
            public BlockLocation[] getFileBlockLocations(FileStatus file, long start, long length) {
              return new BlockLocation[] {new BlockLocation(null, null, 0, file.getLen())};
            }
          });
    }
  }
}
