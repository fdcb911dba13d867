// Package settings finds what the operator has set: environment variables, R1_HOME and the files of settings.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// ErrNoHome means that neither R1_HOME nor HOME is set.
var ErrNoHome = errors.New("there is nowhere to keep state: set R1_HOME or HOME")

// Environ is a process's environment, as NAME=value.
type Environ []string

// Lookup returns a variable, and whether it is set.
func (e Environ) Lookup(name string) (string, bool) {
	for _, kv := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(kv, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// Get returns a variable, or "".
func (e Environ) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Token returns R1_TOKEN, without the line ending that a file of secrets leaves on it.
func (e Environ) Token() string { return strings.TrimSpace(e.Get("R1_TOKEN")) }

// xdg returns r1's folder in an XDG base directory, or "" if there is no telling where that is.
func (e Environ) xdg(variable, underHome string) string {
	if dir := e.Get(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "r1")
	}
	if home := e.Get("HOME"); home != "" {
		return filepath.Join(home, underHome, "r1")
	}
	return ""
}

// HomeDir returns the path of R1_HOME, or "" if there is no telling where that is.
func (e Environ) HomeDir() string {
	return cmp.Or(e.Get("R1_HOME"), e.xdg("XDG_STATE_HOME", ".local/state"))
}

// Settings returns the places where the operator may keep a file or a folder, the last winning.
func (e Environ) Settings(name string) (paths []string) {
	for _, dir := range []string{e.xdg("XDG_CONFIG_HOME", ".config"), e.HomeDir()} {
		if dir != "" {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// SettingsFiles returns the files that the operator keeps under a name, however it is spelt, the last winning.
func (e Environ) SettingsFiles(name string) (paths []string, err error) {
	for _, dir := range e.Settings("") {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("cannot look for %s: %w", name, err)
		}
		var spelt []string
		for _, entry := range entries {
			if Spells(name, entry.Name()) {
				spelt = append(spelt, filepath.Join(dir, entry.Name()))
			}
		}
		if _, err := OnlySpelling(name, spelt); err != nil {
			return nil, err
		}
		paths = append(paths, spelt...)
	}
	return paths, nil
}

// Operator names the person at this machine.
func (e Environ) Operator() string {
	name := e.Get("USER")
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	return cmp.Or(e.Get("R1_OPERATOR"), name, "operator")
}

// Shared reports whether the log and the blobs are in a NATS and a bucket of their own, and not in R1_HOME.
func (e Environ) Shared() bool { return e.Get("R1_NATS_URL") != "" }

// Proxy returns a function that gives the proxy which this machine must use for a URL, or nil.
func (e Environ) Proxy() func(*url.URL) (*url.URL, error) {
	either := func(name string) string { return cmp.Or(e.Get(name), e.Get(strings.ToLower(name))) }
	config := httpproxy.Config{
		HTTPProxy:  either("HTTP_PROXY"),
		HTTPSProxy: either("HTTPS_PROXY"),
		NoProxy:    either("NO_PROXY"),
	}
	return config.ProxyFunc()
}
