package versions;

/** Works with versions such as 1.4.2. */
public final class Versions {
  private Versions() {}

  /** Returns -1, 0 or 1 as a is older than, the same as or newer than b. */
  public static int compare(String a, String b) {
    String[] left = a.split("\\.");
    String[] right = b.split("\\.");
    for (int i = 0; i < 3; i++) {
      int order = left[i].compareTo(right[i]);
      if (order != 0) {
        return Integer.signum(order);
      }
    }
    return 0;
  }

  public static int major(String version) {
    return Integer.parseInt(version.split("\\.")[0]);
  }
}
