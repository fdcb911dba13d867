package git

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/testenv"
)

func TestBasesSharePartsAndHoldOnlyTheirOwnObjects(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"secret": "deleted later",
		"a/same": "twice",
		"b/same": "twice",
		"large":  strings.Repeat("large\n", 1<<18),
	}
	for i := range 60 {
		files[fmt.Sprintf("src/%d/%d", i%7, i)] = strings.Repeat(fmt.Sprintln(i), 5000)
	}
	m := &moving{Repo: testenv.NewRepo(t, files)}
	repo, err := Open(t.Context(), m.Dir, m.Env)
	m.check(err)
	store := t.TempDir()
	blobs, memo := blob.Store{Backend: blob.Dir(store)}, t.TempDir()+"/memo"
	export := func() (spec contracts.Spec) {
		head, err := repo.Resolve(t.Context(), "HEAD")
		m.check(err)
		spec.Base, spec.BaseParts, err = repo.ExportBase(t.Context(), blobs, head, memo)
		m.check(err)
		mirror, err := NewMirror(t.TempDir(), blobs, spec)
		m.check(err)
		m.check(mirror.Load(t.Context(), []contracts.Digest{spec.Base.Pack}))
		held, err := mirror.git.raw(t.Context(), "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
		m.check(err)
		m.expect("the mirror's objects", held, m.sh("git rev-list --objects --no-object-names -1 HEAD | sort"))
		return spec
	}
	first := export()
	m.sh(
		"git rm -q secret; echo more >> src/3/3; git -c user.name=A -c user.email=a@example.com commit " +
			"-qam Edit; git gc -q",
	)
	m.check(os.Remove(memo)) // Sharing does not depend on it.
	second := export()
	fresh := slices.DeleteFunc(
		slices.Clone(second.BaseParts),
		func(d contracts.Digest) bool { return slices.Contains(first.BaseParts, d) },
	)
	if len(second.BaseParts) < 15 || len(fresh) > 4 {
		t.Errorf("%d of %d parts are new", len(fresh), len(second.BaseParts))
	}
	m.check(os.RemoveAll(store)) // The memo now names packs that are gone.
	export()
}

func FuzzPlace(f *testing.F) {
	f.Add("git@example.com:a/b.git")
	f.Add("https://me:secret@example.com/a")
	f.Fuzz(func(_ *testing.T, remote string) { _ = Place(remote) })
}
