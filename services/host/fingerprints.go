package host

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

// keepFingerprints adds those of the credentials that this process lends to a mission on this machine.
func (h *Home) keepFingerprints(s *mission.State) error {
	if s.Spec.Served() || h.outer != nil {
		return nil
	}
	lent, _ := lend(h.Env, s.Spec, s.Checkout) // What is missing cannot leak.
	all := fingerprints(h.Env, s.ID)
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
	return disk.Write(fingerprintsPath(h.Env, s.ID), data)
}

// HeldIn returns the credentials that must be kept out of something that an operator typed for a mission. They include
// the mission's own even in a terminal or a console that lacks its variables.
func HeldIn(e settings.Environ, s *mission.State, typed string) secret.Held {
	return Held(e, s.Spec, s.Checkout).With(secret.Recognise(fingerprints(e, s.ID), s.ID, typed))
}
