package fuzz

import (
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/services/gateway"
)

func FuzzNames(f *testing.F) {
	for _, seed := range []string{
		"tools@1.2.3",
		"https://me:secret@example.com/a",
		"verify/a/b",
		"localhost:5432",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if w := mission.ParseWork(s); !strings.HasPrefix(s+"//", w.String()) {
			t.Errorf("%q reads as %q", s, w)
		}
		one := []string{s}
		_ = grant.Vet(contracts.Grants{Env: one, Files: one, Hosts: one, Endpoints: one})
	})
}

func FuzzServerPolicy(f *testing.F) {
	f.Add([]byte("caps: {person: 25, people: {a: 1}}\nlimits: {running: 3}\n"))
	f.Fuzz(func(_ *testing.T, data []byte) { _, _ = gateway.ParsePolicy(data, llm.BuiltIn(), "") })
}
