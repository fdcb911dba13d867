package skill

import (
	"encoding/json"
	"reflect"
	"sync"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/skills"
)

// Summary is what reading and proving a built-in graph would show. It saves every mission from doing that before its
// first turn.
type Summary struct {
	Name        string           `json:"name"`
	Version     int              `json:"version"`
	Description string           `json:"description"`
	Digest      contracts.Digest `json:"digest"`
	// Takes is the type of its input, if a mission may run it where there is no constitution.
	Takes string `json:"takes,omitempty"`
}

// index holds the summaries by the digest of each graph's file, so one that is out of date is never used.
var index = sync.OnceValue(func() (summaries map[contracts.Digest]Summary) {
	_ = json.Unmarshal(skills.Index, &summaries) // A test keeps it right.
	return summaries
})

// Takes returns the type of a built-in skill's input, or "" if only proving it can tell whether a mission may run it.
func (l *Library) Takes(s *Skill) string {
	for _, known := range index() {
		if known.Digest == s.Digest && s.Origin == BuiltIn && reflect.ValueOf(l.Constitution).IsZero() {
			return known.Takes
		}
	}
	return ""
}
