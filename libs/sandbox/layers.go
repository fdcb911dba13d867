package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/libs/disk"
)

// layerSupport is what one sandbox has found out about layers.
type layerSupport struct {
	once  sync.Once
	works bool
}

// TakesLayers reports whether sessions under a folder can have Layers. That takes Linux 5.11, leave to make namespaces,
// and a file system that is no overlay itself. The first answer stands for every folder.
func (s *Sandbox) TakesLayers(ctx context.Context, dir string) bool {
	s.layers.once.Do(func() {
		s.layers.works = s.isolation.Files == "namespace" && s.tryLayers(context.WithoutCancel(ctx), dir)
	})
	return s.layers.works
}

func (s *Sandbox) tryLayers(ctx context.Context, dir string) bool {
	root, err := os.MkdirTemp(dir, "layers-")
	if err != nil {
		return false
	}
	defer disk.Remove(root) //nolint:errcheck // It goes with the folder around it.
	under := filepath.Join(root, "under")
	if os.MkdirAll(LayoutAt(under).Work+"/old/inner", 0o700) != nil {
		return false
	}
	path := "PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin"
	session, err := s.Start(ctx, Spec{Root: root, Layers: []string{under}, bare: true, Env: []string{path}})
	if err != nil {
		return false
	}
	defer session.Close()
	// Making a folder in the place of one that lies beneath needs extended attributes.
	const script = "rm -r old && mkdir old && test ! -e old/inner"
	result, err := session.Run(ctx, Command{Script: script, Timeout: 20 * time.Second})
	return err == nil && result.Exit == 0
}

// beneath returns the paths that may show through at one in the work or the home folder.
func (l Layout) beneath(path string) (paths []string) {
	for _, root := range l.Layers {
		under := LayoutAt(root)
		if rest, ok := strings.CutPrefix(path, l.Work+"/"); ok {
			paths = append(paths, filepath.Join(under.Work, rest))
		} else if rest, ok := strings.CutPrefix(path, l.Home+"/"); ok {
			paths = append(paths, filepath.Join(under.Home, rest))
		}
	}
	return paths
}
