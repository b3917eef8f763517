import org.apache.hadoop.hive.ql.exec.UDFArgumentException;
import org.apache.hadoop.hive.ql.metadata.HiveException;
import org.apache.hadoop.hive.ql.udf.UDFType;
import org.apache.hadoop.hive.ql.udf.generic.GenericUDF;
import org.apache.hadoop.hive.serde2.objectinspector.ConstantObjectInspector;
import org.apache.hadoop.hive.serde2.objectinspector.ObjectInspector;

/**
 * io_wait(value, microseconds) gives the value, and sleeps so long for each row. It stands for I/O.
 *
 * <p>It sleeps once for a large batch, because the governor lets a container make up for a short
 * sleep with the CPU time that it saved.
 */
@UDFType(deterministic = false)
public class IoWait extends GenericUDF {
  private static final int BATCH = 200_000;
  private long microseconds;
  private int rows;

  @Override
  public ObjectInspector initialize(ObjectInspector[] arguments) throws UDFArgumentException {
    if (arguments.length != 2 || !(arguments[1] instanceof ConstantObjectInspector constant)) {
      throw new UDFArgumentException("io_wait takes a value and a constant.");
    }
    microseconds = Long.parseLong(constant.getWritableConstantValue().toString());
    return arguments[0];
  }

  @Override
  public Object evaluate(DeferredObject[] arguments) throws HiveException {
    if (++rows == BATCH) {
      sleep();
    }
    return arguments[0].get();
  }

  /** The last batch is paid for too, so the whole wait is the same under any task count. */
  @Override
  public void close() {
    sleep();
  }

  @Override
  public String getDisplayString(String[] children) {
    return getStandardDisplayString("io_wait", children);
  }

  private void sleep() {
    try {
      Thread.sleep(rows * microseconds / 1000);
    } catch (InterruptedException killed) {
      Thread.currentThread().interrupt();
    }
    rows = 0;
  }
}
