package git

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/r1/r1/libs/testenv"
)

func TestADownloadIsStoppedAtItsLimit(t *testing.T) {
	noise := make([]byte, 4<<20)
	_, _ = rand.Read(noise)
	r := testenv.NewRepo(t, map[string]string{"noise": string(noise)})
	got, err := Fetch(t.Context(), t.TempDir(), r.Env, r.Dir, []string{"HEAD"}, 8<<20)
	if err != nil || got.refs["HEAD"] == "" {
		t.Fatal(got, err)
	}
	// This remote sends half of its pack and then stalls, so only the limit can end the fetch.
	config := t.TempDir() + "/config"
	err = os.WriteFile(config,
		[]byte("[uploadpack]\npackObjectsHook = \"half() { \\\"$@\\\" | head -c 2000000; sleep 600; }; half\"\n"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	_, err = Fetch(t.Context(), t.TempDir(), append(r.Env, "GIT_CONFIG_GLOBAL="+config), r.Dir, []string{"HEAD"}, 1<<20)
	if !errors.Is(err, ErrUnfit) || !errors.Is(err, ErrLargeDownload) ||
		!strings.Contains(err.Error(), "over the limit of 1 MiB") {
		t.Error(err)
	}
}
