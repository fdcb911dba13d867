package verifier

import (
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/project/detect"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/runner"
	"github.com/r1/r1/services/verifier/rules"
)

// addStandardFormats takes results from the JUnit XML that a run wrote, or else from TAP in its output.
func addStandardFormats(run *rules.Run, root *os.Root, files git.Files, start time.Time) {
	format, tests := runner.JUnit, readJUnit(root, files, start)
	if tests == nil {
		format, tests = runner.TAP, runner.ParseTAP(run.Output)
	}
	for _, t := range tests {
		run.Runners = []string{format}
		run.Add(t)
	}
}

// readJUnit returns the tests in the XML files that were written after a time. What cannot be read holds none.
func readJUnit(root *os.Root, files git.Files, start time.Time) []runner.Test {
	var tests []runner.Test
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || ecosystems.Installed(name).Names != nil) {
			return fs.SkipDir
		}
		if path.Ext(name) != ".xml" {
			return nil
		}
		if info, err := root.Stat(name); err == nil && info.ModTime().After(start) {
			data, _ := disk.ReadFile(root, name, git.MaxRead)
			tests = append(tests, inPackage(detect.PackageOf(files, name), runner.ParseJUnit(data))...)
		}
		return nil
	})
	return tests
}

// inPackage puts a package's folder before the names of its suites, since two packages may have one of the same name.
func inPackage(folder string, tests []runner.Test) []runner.Test {
	for i, t := range tests {
		if folder != "." && !strings.HasPrefix(t.Suite, folder+"/") {
			tests[i].Suite = folder + "/" + t.Suite
		}
	}
	return tests
}
