package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/secret"
)

// Lent is what some grants stand for on this machine. Variables are NAME=value.
type Lent struct {
	Env, SetupSecrets []string
	Files             []contracts.File
	// Tokens has each registry's, under its variable's name.
	Tokens map[string]string
	// Public is what the receipt shows whole, so that a setting in it is no secret.
	Public []string
}

const maxLent = 16 << 20

// Lend looks up the variables, and reads the files from a folder. It returns what it found, even with an error.
func Lend(g contracts.Grants, lookup func(string) (string, bool), dir string) (Lent, error) {
	v := Lent{Tokens: map[string]string{}}
	var errs []error
	value := func(name string) string {
		found, ok := lookup(name)
		if !ok {
			errs = append(errs, fmt.Errorf("the mission is granted %s, but it is not set", name))
		}
		return found
	}
	for _, name := range g.Env {
		v.Env = append(v.Env, name+"="+value(name))
	}
	for _, name := range g.SetupSecrets {
		v.SetupSecrets = append(v.SetupSecrets, name+"="+value(name))
	}
	for _, r := range g.Registries {
		v.Tokens[r.Token] = value(r.Token)
	}
	for _, name := range g.Files {
		content, err := readLent(dir, name)
		if err != nil {
			errs = append(errs, fmt.Errorf("the mission is granted the file %s, but %w", name, err))
		}
		v.Files = append(v.Files, contracts.File{Path: name, Content: content})
	}
	return v, errors.Join(errs...)
}

func readLent(dir, name string) ([]byte, error) {
	path := filepath.Join(dir, name)
	switch info, err := os.Stat(path); {
	case dir == "" || errors.Is(err, os.ErrNotExist):
		return nil, errors.New("it is not there (a flag names it from the current folder, as in ../.env)")
	case err == nil && (!info.Mode().IsRegular() || info.Size() > maxLent):
		return nil, fmt.Errorf("it is not a plain file of at most %d MiB", maxLent>>20)
	}
	return os.ReadFile(path)
}

// Held returns the credentials among the values.
func (v Lent) Held() secret.Held {
	held := secret.Hold(v.Env, v.Public...).With(secret.HoldAll(v.SetupSecrets))
	for name, token := range v.Tokens {
		held = held.With(secret.HoldAll([]string{name + "=" + token}))
	}
	for _, f := range v.Files {
		held = held.With(secret.HoldFile(f.Content))
	}
	return held
}

// Paths lists the files.
func (v Lent) Paths() (paths []string) {
	for _, f := range v.Files {
		paths = append(paths, f.Path)
	}
	return paths
}
