package missionfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
)

func (r *reader) hiddenChecks(list ast.Node) (checks []contracts.HiddenRequest) {
	for _, node := range r.items(list) {
		var asked contracts.HiddenRequest
		asked.Check = r.check(node, fields{"files": func(n ast.Node) { asked.Files = r.files(n) }})
		if err := canHide(asked.Check); err != nil {
			r.fault(node, "%v", err)
		}
		checks = append(checks, asked)
	}
	return checks
}

func canHide(c contracts.CheckRequest) error {
	switch {
	case c.Skill != "":
		return errors.New("a skill cannot be a hidden check, since every run of one is in the log")
	case c.Kind == contracts.CompareCheck:
		return errors.New(noHiddenRatios)
	}
	return nil
}

// Hidden returns the hidden check that is asked for.
func Hidden(asked contracts.HiddenRequest) (hidden.Check, error) {
	check, err := Check(asked.Check)
	errs := []error{err, canHide(asked.Check)}
	for _, file := range asked.Files {
		if !filepath.IsLocal(file.Path) {
			errs = append(errs, fmt.Errorf("%.200q is not a path inside the repository", file.Path))
		}
	}
	outside := slices.Clone(asked.Named)
	for _, file := range asked.Outside {
		outside = append(outside, file.Path)
	}
	for _, path := range outside {
		if !filepath.IsAbs(path) || !filepath.IsLocal(path[1:]) {
			errs = append(errs, fmt.Errorf("%.200q is not an absolute path", path))
		}
	}
	c := hidden.Check{Check: check, Files: asked.Files, Outside: asked.Outside, Named: asked.Named}
	return c, under("hidden_checks", errors.Join(errs...))
}

// files reads a mapping from paths in the checkout to files or folders beside the mission file.
func (r *reader) files(n ast.Node) (files []contracts.File) {
	m, ok := r.value(n).(*ast.MappingNode)
	if !ok {
		r.fault(n, "expected a mapping from a path in the repository to a file or folder outside it")
		return nil
	}
	for _, pair := range m.Values {
		to, from := r.text(pair.Key), r.text(pair.Value)
		if !filepath.IsAbs(from) {
			from = filepath.Join(filepath.Dir(r.path), from)
		}
		found, err := ReadFiles(from, to)
		if err != nil {
			r.fault(pair.Key, "%v", err)
		} else if !filepath.IsLocal(to) {
			r.fault(pair.Key, "%s is not a path inside the repository", to)
		}
		files = append(files, found...)
	}
	return files
}

const maxHiddenBytes = 64 << 20

// ReadFiles reads a file, or the files under a folder, and names them as if they lay at to.
func ReadFiles(from, to string) (files []contracts.File, err error) {
	if from, err = filepath.EvalSymlinks(from); err != nil {
		return nil, err
	}
	total := int64(0)
	err = filepath.WalkDir(from, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return err
		}
		if info, err := d.Info(); err == nil {
			total += info.Size()
		}
		if total > maxHiddenBytes {
			return fmt.Errorf("%s holds more than the %d MiB that a hidden check can bring", from, maxHiddenBytes>>20)
		}
		content, err := os.ReadFile(path)
		files = append(files, contracts.File{Path: filepath.Join(to, strings.TrimPrefix(path, from)), Content: content})
		return err
	})
	return files, err
}
