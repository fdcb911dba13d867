package grants

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/settings"
)

// allowance is what an operator has let one checkout's r1.yaml have.
type allowance struct {
	Checkout string           `json:"checkout"`
	Grants   contracts.Grants `json:"grants"`
}

func allowancePath(e settings.Environ, checkout string) string {
	return filepath.Join(e.HomeDir(), "allowed", contracts.DigestOf([]byte(checkout)).Hex()+".json")
}

// Allowed returns the grants that a checkout's r1.yaml gets when it asks for them.
func Allowed(e settings.Environ, checkout string) (contracts.Grants, error) {
	var a allowance
	path := allowancePath(e, checkout)
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &a)
	}
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return a.Grants, fmt.Errorf("cannot read %s (%w); run r1 allow again", path, err)
	}
	return a.Grants, nil
}

// Allow replaces what Allowed returns.
func Allow(e settings.Environ, checkout string, g contracts.Grants) error {
	data, err := json.MarshalIndent(allowance{checkout, g}, "", "  ")
	if err != nil {
		return err
	}
	return disk.Write(allowancePath(e, checkout), data)
}
