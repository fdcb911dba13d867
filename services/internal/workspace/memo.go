package workspace

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/project"
	"github.com/r1/r1/libs/project/ecosystems"
	"github.com/r1/r1/libs/project/toolchain"
	"github.com/r1/r1/libs/sandbox"
)

// memoAge bounds the harm of a change to the machine that the key does not show.
const memoAge = 24 * time.Hour

// surroundings names everything here, beside a tree and a command, that could change what the command does.
func (p *Pool) surroundings() string {
	var versions []time.Time
	self, _ := os.Executable()
	for _, dir := range append([]string{self}, p.Host.ReadOnly()...) {
		versions = append(versions, modified(dir))
	}
	for _, dir := range p.Spec.Setup.Borrowed {
		for _, path := range project.Glob(filepath.Join(p.Checkout, dir), ".", ecosystems.Installed(dir).Packages) {
			versions = append(versions, modified(path))
		}
	}
	lent := p.Grants
	env := p.Host.Env(sandbox.Layout{}, toolchain.Mode{Network: true})
	return nameOf(p.Spec.Grants, p.Spec.NoPublicRegistries, lent.Env, lent.SetupSecrets, lent.Files,
		p.Sandbox.Isolation(), p.Spec.Image, env, versions)
}

func (p *Pool) memoPath(question any) string {
	name := nameOf(question, p.Spec.Setup, p.Plan().Setup, p.Spec.Services, p.surroundings())
	return filepath.Join(p.Cache, "results", name)
}

// Recall finds the answer that an earlier mission on this machine remembered. With an endpoint, that may have changed.
func (p *Pool) Recall(question, answer any) bool {
	path := p.memoPath(question)
	data, err := os.ReadFile(path)
	isFresh := p.Spec.Endpoints == nil && time.Since(modified(path)) < memoAge
	return err == nil && isFresh && json.Unmarshal(data, answer) == nil
}

// Remember keeps an answer for later missions, on a best effort.
func (p *Pool) Remember(question, answer any) {
	for _, old := range newestFirst(filepath.Join(p.Cache, "results", "*")) {
		if time.Since(modified(old)) > memoAge {
			_ = os.Remove(old)
		}
	}
	if data, err := json.Marshal(answer); err == nil {
		_ = disk.Write(p.memoPath(question), p.Blobs.Held.Redact(data))
	}
}
