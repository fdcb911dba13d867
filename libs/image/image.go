package image

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/r1/r1/libs/disk/cache"
)

// Image is an unpacked image.
type Image struct {
	Settings
	// Root holds its files. Every sandbox shares them, so nothing may write there.
	Root string

	lock *flock.Flock
}

// Settings are how an image says that it should be run.
type Settings struct {
	// Env always has a PATH.
	Env             []string
	Entrypoint, Cmd []string
	WorkingDir      string
	// Volumes are the folders that it writes to, and Ports the TCP ports that it listens on.
	Volumes []string
	Ports   []int
}

const (
	rootFolder  = "root"
	defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

func settingsOf(c v1.Config) Settings {
	s := Settings{Entrypoint: c.Entrypoint, Cmd: c.Cmd, WorkingDir: c.WorkingDir}
	s.Env = slices.DeleteFunc(c.Env, func(variable string) bool {
		return strings.Index(variable, "=") < 1 || strings.Contains(variable, "\x00")
	})
	if s.Getenv("PATH") == "" {
		s.Env = append(s.Env, "PATH="+defaultPath)
	}
	s.Volumes = slices.Sorted(maps.Keys(c.Volumes))
	for exposed := range c.ExposedPorts {
		if port, err := strconv.Atoi(strings.TrimSuffix(exposed, "/tcp")); err == nil {
			s.Ports = append(s.Ports, port)
		}
	}
	slices.Sort(s.Ports)
	return s
}

// Getenv returns one of the image's variables.
func (s Settings) Getenv(name string) string {
	for _, variable := range slices.Backward(s.Env) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// hold returns the image in a folder of the cache, and keeps it from being dropped. It returns nil if there is none.
func hold(dir string) *Image {
	about := filepath.Join(dir, cache.About)
	image := &Image{Root: filepath.Join(dir, rootFolder), lock: flock.New(about, flock.SetFlag(os.O_RDONLY))}
	held, _ := image.lock.TryRLock()
	data, err := os.ReadFile(about)
	if !held || err != nil || json.Unmarshal(data, &image.Settings) != nil {
		image.Close()
		return nil
	}
	_ = os.Chtimes(about, time.Time{}, time.Now()) // The cache drops first what has gone unused the longest.
	return image
}

// Close lets the cache drop the image.
func (i *Image) Close() { i.lock.Close() }
