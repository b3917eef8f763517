import java.io.BufferedOutputStream;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import org.apache.hadoop.fs.BlockLocation;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Progressable;

/** Local files that name no host. Tez ignores its least split size if all are on localhost. */
public class Unplaced extends LocalFileSystem {
  public Unplaced() {
    super(new Raw());
  }

  /** Tez buffers its history until the master ends, and the bench reads it after each query. */
  @Override
  public FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrite,
      int buffer,
      short copies,
      long block,
      Progressable progress)
      throws IOException {
    if (!path.getName().startsWith("history.txt")) {
      return super.create(path, permission, overwrite, buffer, copies, block, progress);
    }
    OutputStream lines =
        new BufferedOutputStream(new FileOutputStream(pathToFile(path))) {
          @Override
          public void write(int character) throws IOException {
            super.write(character);
            if (character == '\n') {
              flush();
            }
          }
        };
    return new FSDataOutputStream(lines, null);
  }

  /** Without its native library, Hadoop would start a chmod or an ls for each file. */
  private static class Raw extends RawLocalFileSystem {
    @Override
    public BlockLocation[] getFileBlockLocations(FileStatus file, long start, long length) {
      return new BlockLocation[] {new BlockLocation(null, null, 0, file.getLen())};
    }

    @Override
    public void setPermission(Path path, FsPermission permission) throws IOException {
      Files.setAttribute(pathToFile(path).toPath(), "unix:mode", (int) permission.toShort());
    }

    /** The users are made up, so each is told that the files are theirs. */
    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
      var file = pathToFile(path);
      PosixFileAttributes facts;
      try {
        facts = Files.readAttributes(file.toPath(), PosixFileAttributes.class);
      } catch (NoSuchFileException missing) {
        throw new FileNotFoundException("File " + path + " does not exist");
      }
      String user = UserGroupInformation.getCurrentUser().getShortUserName();
      return new FileStatus(
          facts.size(),
          facts.isDirectory(),
          1,
          getDefaultBlockSize(path),
          facts.lastModifiedTime().toMillis(),
          0,
          FsPermission.valueOf("-" + PosixFilePermissions.toString(facts.permissions())),
          user,
          user,
          new Path(file.getPath()).makeQualified(getUri(), getWorkingDirectory()));
    }
  }
}
