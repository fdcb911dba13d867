package grants

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/secret"
	"github.com/r1/r1/libs/settings"
)

// fingerprintsPath is where a mission's credentials are described, for the processes that were started without them.
func fingerprintsPath(e settings.Environ, id string) string {
	return filepath.Join(e.HomeDir(), "fingerprints", id)
}

func fingerprints(e settings.Environ, id string) (all []secret.Fingerprint) {
	if !mission.ValidMissionID(id) {
		return nil
	}
	data, _ := os.ReadFile(fingerprintsPath(e, id)) // A mission that was granted nothing has none.
	_ = json.Unmarshal(data, &all)
	return all
}

// KeepFingerprints describes the credentials that this process lends to a mission, so that HeldIn can know them.
func KeepFingerprints(e settings.Environ, s *mission.State) error {
	lent, _ := Lend(e, s.Spec, s.Checkout) // What is missing cannot leak.
	all := fingerprints(e, s.ID)
	known := len(all)
	for _, f := range lent.Held().Fingerprints(s.ID) {
		if !slices.Contains(all[:known], f) {
			all = append(all, f)
		}
	}
	if len(all) == known {
		return nil
	}
	data, err := json.Marshal(all)
	if err != nil {
		return err
	}
	return disk.Write(fingerprintsPath(e, s.ID), data)
}

// DropFingerprints undoes KeepFingerprints.
func DropFingerprints(e settings.Environ, id string) error {
	return disk.Remove(fingerprintsPath(e, id))
}

// HeldIn returns the credentials that must be kept out of something that an operator typed for a mission. They include
// the mission's own even in a terminal or a console that lacks its variables.
func HeldIn(e settings.Environ, s *mission.State, typed string) secret.Held {
	return Held(e, s.Spec, s.Checkout).With(secret.Recognise(fingerprints(e, s.ID), s.ID, typed))
}
