import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.ql.hooks.proto.HiveHookEvents.HiveHookEventProto;
import org.apache.hadoop.yarn.util.SystemClock;
import org.apache.tez.dag.history.logging.proto.DatePartitionedLogger;
import org.codehaus.jettison.json.JSONArray;
import org.codehaus.jettison.json.JSONException;
import org.codehaus.jettison.json.JSONObject;

/** Takes one query's events from the files of HiveProtoLoggingHook, which has one for each event. */
class QueryData {
  private record Event(Path file, HiveHookEventProto proto) {}

  private static final Pattern SECRET =
      Pattern.compile("(?i)password|secret|token|credential|keytab|keystore|access\\.key");
  private static final Set<Path> READ = new HashSet<>();
  private static final Map<String, Event> EVENTS = new HashMap<>();

  /** Writes the request's `file`, in the form that it asks for. */
  static void keep(JSONObject request, Configuration cluster) throws Exception {
    String query = request.getString("query");
    String form = request.getString("form");
    Path target = Path.of(request.getString("file"));
    Path source = Path.of(cluster.get("hive.hook.proto.base-directory"));
    var logger =
        new DatePartitionedLogger<>(
            HiveHookEventProto.PARSER, hadoop(Path.of("kept")), cluster, SystemClock.getInstance());
    Event submitted = await(query + " QUERY_SUBMITTED", source, logger);
    Event completed = await(query + " QUERY_COMPLETED", source, logger);
    if (form.equals("raw")) {
      Files.write(target, Files.readAllBytes(submitted.file));
      Files.write(Path.of(target + ".completed"), Files.readAllBytes(completed.file));
      return;
    }
    Path written;
    try (var writer = logger.getWriter(query)) {
      writer.writeProto(cleaned(submitted.proto, request));
      if (form.equals("whole")) {
        writer.writeProto(cleaned(completed.proto, request));
      }
      written = Path.of(writer.getPath().toUri().getPath());
    }
    Files.write(target, Files.readAllBytes(written));
  }

  /** The hook writes from a thread of its own, a little after the query. */
  private static Event await(
      String key, Path folder, DatePartitionedLogger<HiveHookEventProto> logger) throws Exception {
    for (int tries = 0; tries < 600; tries++) {
      try (var files = Files.walk(folder)) {
        files
            .filter(file -> file.getFileName().toString().startsWith("hive_"))
            .filter(file -> !READ.contains(file))
            .forEach(file -> read(file, logger));
      }
      if (EVENTS.containsKey(key)) {
        return EVENTS.remove(key);
      }
      Thread.sleep(50);
    }
    throw new IllegalStateException("Hive logged no " + key);
  }

  private static void read(Path file, DatePartitionedLogger<HiveHookEventProto> logger) {
    try (var reader = logger.getReader(hadoop(file))) {
      HiveHookEventProto event = reader.readEvent();
      if (event != null) {
        EVENTS.put(event.getHiveQueryId() + " " + event.getEventType(), new Event(file, event));
        READ.add(file);
      }
    } catch (IOException unfinished) {
      // It is read again on the next try.
    }
  }

  private static HiveHookEventProto cleaned(HiveHookEventProto event, JSONObject request)
      throws JSONException {
    var copy = event.toBuilder().clearOtherInfo();
    for (var entry : event.getOtherInfoList()) {
      String value = entry.getValue();
      if (entry.getKey().equals("CONF")) {
        value = settings(new JSONObject(value), Pattern.compile(request.getString("settings")));
      }
      JSONArray paths = request.getJSONArray("paths");
      for (int i = 0; i < paths.length(); i++) {
        String real = paths.getJSONArray(i).getString(0);
        String shown = paths.getJSONArray(i).getString(1);
        value = value.replace(real, shown).replace(escaped(real), escaped(shown));
      }
      copy.addOtherInfo(entry.toBuilder().setValue(value));
    }
    return copy.build();
  }

  private static String settings(JSONObject all, Pattern wanted) {
    List<String> unwanted = new ArrayList<>();
    for (Iterator<?> keys = all.keys(); keys.hasNext(); ) {
      String key = (String) keys.next();
      if (SECRET.matcher(key).find() || !wanted.matcher(key).lookingAt()) {
        unwanted.add(key);
      }
    }
    unwanted.forEach(all::remove);
    return all.toString();
  }

  private static String escaped(String path) {
    return path.replace("/", "\\/");
  }

  private static org.apache.hadoop.fs.Path hadoop(Path file) {
    return new org.apache.hadoop.fs.Path(file.toAbsolutePath().toString());
  }
}
