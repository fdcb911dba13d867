package e2e

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
)

func TestDiskUseGrowsWithWhatChanged(t *testing.T) {
	const count, size = 200, 16 << 10
	project, random := files{"answer.txt": "41\n", "check.sh": answerProject["check.sh"]}, rand.NewChaCha8([32]byte{})
	for i := range count {
		content := make([]byte, size)
		_, _ = random.Read(content)
		project[fmt.Sprintf("data/%d/%d", i%10, i)] = string(content)
	}
	grows := func(w *world, home string) {
		w.ends(contracts.Verified, simple()...)
		w.commit(files{"data/0/0": "changed", "data/5/new": "added"})
		w.git("gc", "-q")
		before := disk.Usage(home + "/objects")
		second := w.ends(contracts.Verified, simple()...).Mission
		if grown := disk.Usage(home+"/objects") - before; grown > count*size/6 || before < count*size {
			w.Errorf("the first mission stored %d bytes, and the second %d", before, grown)
		}
		w.exits(0, "apply", second)
	}
	t.Parallel()
	t.Run("local", func(t *testing.T) {
		w := newWorld(t, project, turns(fix, done))
		grows(w, w.home)
	})
	t.Run("server", func(t *testing.T) {
		o := newOffice(newWorld(t, project, turns(fix, done)), "")
		grows(o.world, o.host.home)
	})
}
