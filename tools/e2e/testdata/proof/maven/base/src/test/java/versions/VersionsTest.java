package versions;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class VersionsTest {
  @Test
  void comparesPartByPart() {
    assertEquals(-1, Versions.compare("1.2.3", "1.3.0"));
    assertEquals(0, Versions.compare("1.2.3", "1.2.3"));
  }

  @Test
  void readsTheMajor() {
    assertEquals(4, Versions.major("4.0.1"));
  }
}
