package graph

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// CheckArtifactName returns nil if an artifact can have a name.
func CheckArtifactName(name string) error {
	if !filepath.IsLocal(name) || filepath.Clean(name) == "." || len(name) > 200 {
		return fmt.Errorf("%.80q cannot name an artifact; use a relative path of up to 200 bytes", name)
	}
	return nil
}

// CheckRecordType returns nil if a skill can write ledger records of a type, given the capability.
func CheckRecordType(name string) error {
	if strings.HasPrefix(name, "r1.") {
		return errors.New("the types that start with r1. are the ledger's own")
	}
	return nil
}
