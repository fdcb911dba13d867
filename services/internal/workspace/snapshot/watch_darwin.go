package snapshot

import "os"

// watcher learns nothing here, so every snapshot looks at every file.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) close() {}

func (*watcher) add(*os.File, *folder) {}

func (*watcher) changes(func(*folder, string)) (all bool) { return false }
