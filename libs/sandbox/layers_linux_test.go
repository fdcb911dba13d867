package sandbox

import (
	"os"
	"strings"
	"testing"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/testenv"
)

func TestLayersShowThroughAndNeverChange(t *testing.T) {
	high, low := t.TempDir()+"/a,b:c", t.TempDir()
	write(t, high+"/work/deps/both", "high")
	write(t, low+"/work/deps/both", "low")
	write(t, low+"/work/deps/gone", "low")
	write(t, low+"/home/cache/entry", "kept")
	for _, name := range []string{"bubblewrap", "namespaces"} {
		s, err := Choose(t.Context(), name)
		if err != nil {
			testenv.Missing(t, err.Error())
		}
		if !s.TakesLayers(t.Context(), t.TempDir()) {
			testenv.Missing(t, "the temporary folder's file system takes no overlay")
		}
		spec := Spec{Root: t.TempDir(), Layers: []string{high, low}, Env: testEnv}
		run := func(script, want string) {
			t.Helper()
			session, err := s.Start(t.Context(), spec)
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			var out strings.Builder
			if _, err := session.Run(t.Context(), Command{Script: script, Output: &out}); err != nil || out.String() != want {
				t.Errorf("%s: %s printed %q, %v", name, script, out.String(), err)
			}
		}
		run("cat deps/both deps/gone /r1/home/cache/entry; printf + >> deps/both; rm deps/gone", "highlowkept")
		run("cat deps/both; ls deps; rm -r deps /r1/home/cache; mkdir deps; ls deps", "high+both\n")
		run("grep -c '^Cap.*:.0*$' /proc/self/status", "5\n")
		for path, want := range map[string]string{high + "/work/deps/both": "high", low + "/home/cache/entry": "kept"} {
			if got, _ := os.ReadFile(path); string(got) != want {
				t.Errorf("%s: %s holds %q", name, path, got)
			}
		}
		if own := (Layout{Work: "/w", Home: "/h", Layers: spec.Layers}); !own.Has("/w/deps/gone") || own.Has("/w/cache") {
			t.Error("the layout does not know what lies beneath it")
		}
		if err := disk.Remove(spec.Root); err != nil { // The kernel leaves a folder there that nobody may list.
			t.Fatal(err)
		}
	}
}
