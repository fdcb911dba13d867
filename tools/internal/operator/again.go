package operator

import (
	"cmp"
	"context"
	"fmt"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob/hidden"
	"github.com/r1/r1/libs/image"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/missionfile"
)

// Again returns the request that holds another change to a mission's whole contract, hidden checks and all.
func (o *Operator) Again(ctx context.Context, s *mission.State, change Change) (Request, error) {
	spec, files := s.Spec, o.Files(s.ID)
	req := Request{Change: &change, SkillDirs: s.SkillDirs, keepsFolder: true}
	req.Submission = contracts.Submission{
		Source:             contracts.Source{Folder: spec.Folder},
		Refactor:           spec.Aim == contracts.AimRefactor,
		Image:              cmp.Or(spec.Image, image.None),
		Setup:              s.Plan.Setup,
		Checks:             []contracts.CheckRequest{},
		KnownFailures:      spec.KnownFailures,
		MayChange:          spec.MayChange,
		Protected:          spec.Protected,
		Grants:             spec.Grants,
		NoPublicRegistries: spec.NoPublicRegistries,
		Services:           spec.Services,
	}
	if o.Home == nil {
		req.Project = spec.Project
	}
	if !spec.Setup.Detected {
		req.Setup = append([]string{}, spec.Setup.Commands...)
	}
	for _, pin := range spec.Packs {
		req.Packs = append(req.Packs, pin.Name+"@"+pin.Version)
	}
	for _, c := range mission.AllChecks(s.Contract) {
		switch {
		case c.Origin == contracts.FromPolicy && o.Home != nil:
			return req, fmt.Errorf("the server's policy has checks for mission %s, which only it can add; pass --server", s.ID)
		case c.Origin == contracts.FromPolicy: // The server adds its own.
		case c.Kind == contracts.HiddenCheck:
			stored, err := hidden.Get[hidden.Check](ctx, files.Hidden, c.Secret)
			if err != nil {
				return req, err
			}
			req.HiddenChecks = append(req.HiddenChecks, contracts.HiddenRequest{
				Check:   missionfile.RequestFor(stored.Check),
				Files:   stored.Files,
				Outside: stored.Outside,
				Named:   stored.Named,
			})
		default:
			req.Checks = append(req.Checks, missionfile.RequestFor(c))
		}
	}
	if spec.Aim == contracts.AimNone {
		return req, nil
	}
	goal, err := files.Blobs.GetText(ctx, spec.Goal)
	req.Goal = "Merge r1/" + s.ID + ": " + goal
	return req, err
}
