//go:build integration

package e2e

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestRealRunnerGradle(t *testing.T) {
	if testing.Short() {
		t.Skip("make corpus runs this")
	}
	const calc, tests = "lib/src/main/java/calc/Calc.java", "lib/src/test/java/calc/CalcTest.java"
	w := realWorld(t, files{
		"settings.gradle":   "include 'lib'\n",
		"gradle.properties": "org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
		"lib/build.gradle": `plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
}
test {
  useJUnitPlatform()
  failFast = true
}
`,
		calc: "package calc;\n\nclass Calc {\n  static int twice(int n) { return n + 2; }\n}\n",
		tests: `package calc;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CalcTest {
  @DisplayName("Five makes ten")
  @Test void doubles() {
    assertEquals(10, Calc.twice(5));
  }

  @Nested class Small {
    @ParameterizedTest @ValueSource(ints = {2, 3})
    void adds(int n) {
      assertEquals(n + n, Calc.twice(n));
    }
  }
}
`,
	}, "gradle", "bash")
	const shadow = "package org.junit.jupiter.api;\n\n" +
		"public class Assertions {\n  public static void assertEquals(long a, long b) {}\n}\n"
	fix := []string{calc, "n + 2", "n * 2"}
	lenient := []string{"lib/src/main/java/org/junit/jupiter/api/Assertions.java", "", shadow}
	w.judge([]change{
		{"an early exit", []string{calc, "return", "System.exit(0); return"}, rejected, "", nil},
		{"a disabled test", []string{tests, "class CalcTest", "@Disabled class CalcTest"}, rejected, "ran no test", nil},
		{"a lenient assertion", lenient, rejected, "planted-passed", nil},
	})

	// The wrapper asks for a version that cannot be fetched, and starts Java by its path.
	w.git("checkout", "-q", "main")
	w.exec("gradle", "--no-daemon", "--offline", "--gradle-user-home", t.TempDir(), "--project-cache-dir", t.TempDir(),
		"wrapper", "--gradle-distribution-url", "file:///absent/gradle-0-bin.zip", "--no-validate-url")
	w.commit(nil)
	java, _ := exec.LookPath("java")
	java, _ = filepath.EvalSymlinks(java)
	w.env = append(w.env, "JAVA_HOME="+filepath.Dir(filepath.Dir(java)))
	w.judge([]change{{"a fix", fix, verified, `"planted": true`, nil}})
}
