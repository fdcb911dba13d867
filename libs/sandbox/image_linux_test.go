package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/r1/r1/libs/testenv"
	"github.com/r1/r1/libs/testenv/oci"
)

// unpacked returns a root that holds some files and links.
func unpacked(t *testing.T, entries ...oci.Entry) string {
	root := t.TempDir()
	for _, entry := range entries {
		path := filepath.Join(root, entry.Name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if entry.Linkname != "" {
			err = os.Symlink(entry.Linkname, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(entry.Content), 0o755)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// inImage requires a command's output, in each sandbox that can have an image.
func inImage(t *testing.T, spec Spec, c Command, want string) {
	for _, name := range []string{"bubblewrap", "namespaces"} {
		t.Run(name, func(t *testing.T) {
			s, err := Choose(t.Context(), name)
			if err != nil {
				testenv.Missing(t, err.Error())
			}
			spec.Root, spec.Env = t.TempDir(), testEnv
			session, err := s.Start(t.Context(), spec)
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			var out strings.Builder
			c.Output = &out
			if _, err := session.Run(t.Context(), c); err != nil || !strings.HasPrefix(out.String(), want) {
				t.Errorf("got %q (%v), want %q", out.String(), err, want)
			}
		})
	}
}

func TestAnImageIsTheWholeSystemAndCannotBeChanged(t *testing.T) {
	private := write(t, t.TempDir()+"/key", "private")
	root := unpacked(t, append(oci.Programs(t, "sh"),
		oci.File("/data/seed", "seed\n"), oci.Link("/var/data", "/data"), oci.File("/usr/own", ""),
		oci.Link("/escape", private), oci.Link("/etc", filepath.Dir(private)), oci.File("/tmp/theirs", ""),
	)...)
	const lent = "/usr/bin/env" // Its place lies in one of the image's folders.
	image := &Image{Root: root, Writable: []string{"/var/data"}, Aliases: []string{"db"}}
	spec := Spec{ReadOnly: []string{lent}, Image: image}
	const script = `exec 2>/dev/null
		echo /usr/* /usr/bin/* /tmp/*
		for file in /new /bin/sh /usr/new /usr/own; do (: >>$file) && echo "wrote $file"; done
		for file in /escape /etc/key; do (: <$file) && echo "read $file"; done
		read seed </var/data/seed && echo $seed && echo changed >/data/seed && echo "has a copy"
		read hosts </etc/hosts; echo "${hosts##* }"
		/r1/r1 choose nonesuch`
	const want = "/usr/bin /usr/own /usr/bin/env /tmp/*\nseed\nhas a copy\ndb\nunknown sandbox"
	inImage(t, spec, Command{Script: script}, want)
	if seed, _ := os.ReadFile(root + "/data/seed"); string(seed) != "seed\n" {
		t.Errorf("the image now holds %q", seed)
	}
}

func TestAnImageNeedsNoShellOrLibraryForAProgram(t *testing.T) {
	static, err := os.ReadFile("/sbin/ldconfig")
	if err != nil {
		testenv.Missing(t, "ldconfig, which is linked statically")
	}
	spec := Spec{Image: &Image{Root: unpacked(t, oci.File("/bin/ldconfig", string(static)))}}
	inImage(t, spec, Command{Program: "ldconfig", Args: []string{"--version"}}, "ldconfig (")
}

func TestOtherSandboxesRefuseAnImage(t *testing.T) {
	for _, b := range []backend{landlock, unconfined} {
		_, err := (&Sandbox{backend: b}).Start(t.Context(), Spec{Root: t.TempDir(), Image: &Image{Root: t.TempDir()}})
		if err == nil || !strings.Contains(err.Error(), b.isolation.Sandbox+" cannot run an image") {
			t.Errorf("%s says %v", b.isolation.Sandbox, err)
		}
	}
}
