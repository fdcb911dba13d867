//go:build integration

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/r1/r1/contracts"
)

// build runs a script in a clone of r1's own HEAD, with this machine's Go settings.
func (w *world) build(script string) {
	root, err := filepath.Abs("../..")
	w.must(err)
	cmd := exec.Command("sh", "-ec", `git clone -q "$0" source; cd source; git checkout -q -B main; `+script, root)
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), "GOWORK=off", "GOBIN="+w.dir+"/bin")
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%v\n%s", err, out)
	}
}

func TestRealGoInstall(t *testing.T) {
	w := newWorld(t, answerProject, turns(fix, done))
	w.build(`source=$PWD; commit=$(git rev-parse HEAD); cd ..
		GOPRIVATE=github.com/r1 GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$source.insteadOf" \
		GIT_CONFIG_VALUE_0=https://github.com/r1/r1 go install "github.com/r1/r1/tools/r1@$commit"
		rm -rf source`)
	w.program = w.dir + "/bin/r1"
	w.ends(contracts.Verified, simple()...)
}

// make dist builds with -trimpath, which shares nothing with the build cache, so this takes minutes.
func TestArchive(t *testing.T) {
	if os.Getenv("R1_TEST_DIST") == "" {
		t.Skip("make test-dist runs this test")
	}
	w := newWorld(t, answerProject, turns(fix, done))
	name := "r1-v0-" + runtime.GOOS + "-" + runtime.GOARCH
	platform := runtime.GOOS + "-" + runtime.GOARCH
	w.build("make dist VERSION=v0 PLATFORMS=" + platform + "; cd ..\n" +
		"tar -xzf source/dist/" + name + ".tar.gz; rm -rf source")
	w.program = filepath.Join(w.dir, name, "r1")
	w.contains(w.r1("--version").stdout, "v0")
	w.ends(contracts.Verified, simple()...)
}
