package host

import (
	"context"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/result"
)

// Again returns the request that holds another change to a mission's whole contract, hidden checks and all.
func Again(ctx context.Context, files result.Files, s *mission.State) (req Request, err error) {
	spec := s.Spec
	req.File = missionfile.File{
		Checks: []contracts.Check{}, KnownFailures: spec.KnownFailures, MayChange: spec.MayChange, Protected: spec.Protected,
		Grants: spec.Grants, NoPublicRegistries: spec.NoPublicRegistries, Services: spec.Services, Setup: s.Plan.Setup,
	}
	req.Folder, req.SkillDirs = spec.Folder, s.SkillDirs
	if !spec.Setup.Detected {
		req.Setup = append([]string{}, spec.Setup.Commands...)
	}
	for _, pin := range spec.Packs {
		req.Packs = append(req.Packs, pin.Name+"@"+pin.Version)
	}
	for _, c := range mission.AllChecks(s.Contract) {
		if c.Kind == contracts.HiddenCheck {
			check, err := hidden.Get[hidden.Check](ctx, files.Hidden, c.Secret)
			req.HiddenChecks = append(req.HiddenChecks, check)
			if err != nil {
				return req, err
			}
		} else if c.Origin != contracts.FromPolicy { // The server adds its own.
			req.Checks = append(req.Checks, c)
		}
	}
	req.Refactor = spec.Aim == contracts.AimRefactor
	if spec.Aim == contracts.AimNone {
		return req, nil
	}
	goal, err := files.Blobs.GetText(ctx, spec.Goal)
	req.Goal = "Merge r1/" + s.ID + ": " + goal
	return req, err
}
