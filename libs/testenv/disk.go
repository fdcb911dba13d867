package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

const smallDiskVariable = "R1_TEST_SMALL_DISK"

// OnSmallDisk gives a top-level test an empty disk of a size such as "8m". Mounting one takes namespaces, so it runs
// the test again in a process that has them. There it returns the disk's folder. In the first process it returns ""
// once the second has passed, and the test must then return.
func OnSmallDisk(t *testing.T, size string) string {
	t.Helper()
	if dir := os.Getenv(smallDiskVariable); dir != "" {
		return dir
	}
	t.Parallel()
	namespaces := []string{"--user", "--map-root-user", "--mount"}
	if exec.Command("unshare", append(namespaces, "true")...).Run() != nil {
		Missing(t, "unshare, and a kernel that allows user namespaces")
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	script := `mount -t tmpfs -o "size=$0" small "$` + smallDiskVariable + `" && exec "$@"`
	cmd := exec.Command(
		"unshare",
		append(namespaces, "sh", "-c", script, size, self, "-test.v", "-test.run=^"+t.Name()+"$")...)
	cmd.Env = append(os.Environ(), smallDiskVariable+"="+t.TempDir())
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("on a small disk: %v\n%s", err, out)
	}
	return ""
}

// FillDisk leaves only some bytes free on a small disk. Calling it again replaces what it wrote.
func FillDisk(t testing.TB, dir string, free int64) {
	t.Helper()
	ballast, err := os.Create(dir + "/ballast")
	if err != nil {
		t.Fatal(err)
	}
	defer ballast.Close()
	var size int64
	for block := make([]byte, 1<<20); err == nil; {
		var n int
		n, err = ballast.Write(block)
		size += int64(n)
	}
	if err := ballast.Truncate(max(0, size-free)); err != nil {
		t.Fatal(err)
	}
}
