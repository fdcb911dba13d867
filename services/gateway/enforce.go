package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/text/lazy"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/services/gateway/compose"
)

func forbid(format string, args ...any) error {
	return web.Errorf(http.StatusForbidden, "the server's policy "+format, args...)
}

func listed(names []string) string { return cmp.Or(text.Some(names, 20), "none") }

// plainURL has no escapes, password, query or fragment, by which a URL could match one place and lead to another.
var plainURL = lazy.Regexp(`^((https?|ssh|file)://([\w-]+@)?[\w.:-]*/|[\w-]+@\w[\w.-]*:)\w[\w./~+-]*$`)

// admit judges what can be judged without the repository, gives the request its models, and returns any warnings.
func (p *Policy) admit(req *compose.Request) (warnings []string, err error) {
	if err := p.allowsURL(req.Project, req.Source.URL); err != nil {
		return nil, err
	}
	if err := p.allowsGrants(req.Project, req.Grants); err != nil {
		return nil, err
	}
	if p.Gate.Critic != "" && cmp.Or(req.Critic, p.Gate.Critic) != p.Gate.Critic {
		return nil, forbid("has every mission reviewed by %s; leave out --critic", p.Gate.Critic)
	}
	req.OwnJudges = p.Gate.Critic != ""
	req.ServerImages = p.reach(req.Project).PrivateImages
	req.OnlyServerImages = !*cmp.Or(p.PublicRegistries, new(true))
	req.FixedSetup = p.fixesSetup()
	return p.chooseModels(req)
}

func (p *Policy) allowsURL(project, url string) error {
	allowed := p.reach(project).Repositories
	matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, url) }
	if url == "" || plainURL.MatchString(url) && !strings.Contains(url, "..") && slices.ContainsFunc(allowed, matches) {
		return nil
	}
	return forbid("does not list %.200q under repositories for the project %s (it lists %s); "+
		"send a git bundle, as r1 run does in a clone", url, project, listed(allowed))
}

func (p *Policy) allowsGrants(project string, asked contracts.Grants) error {
	_, beyond := grant.Split(asked, p.reach(project).Grants)
	if beyond == nil || p.personal {
		return nil
	}
	return forbid("does not list %.200s under %s for this project; "+
		"a mission gets what the server has, and never what you have", beyond[0], beyond[0].Key)
}

// covers reports whether a mission is one of those that this policy is for.
func (p *Policy) covers(spec contracts.Spec) bool {
	if p.personal {
		return !spec.Served()
	}
	return spec.Served()
}

func (p *Policy) allowsSelfApproval(spec contracts.Spec) bool {
	return p.Gate.SelfApproval || p.personal && p.covers(spec)
}

// ceiling returns the largest budget that the policy allows, where b sets no lower limit.
func (p *Policy) ceiling(b contracts.Budget) contracts.Budget {
	most := p.Budget.Over(b)
	b.USD, b.Minutes, b.Turns = min(b.USD, most.USD), min(b.Minutes, most.Minutes), min(b.Turns, most.Turns)
	return b
}

// overCeiling names the limits of a budget that are more than the policy allows.
func (p *Policy) overCeiling(b contracts.Budget) error {
	var over []string
	most := p.ceiling(b)
	if b.USD > most.USD {
		over = append(over, text.Dollars(most.USD))
	}
	if b.Minutes > most.Minutes {
		over = append(over, fmt.Sprint(most.Minutes, " minutes"))
	}
	if b.Turns > most.Turns {
		over = append(over, text.Count(most.Turns, "turn"))
	}
	if over == nil {
		return nil
	}
	return forbid("allows a mission at most %s; ask for less", strings.Join(over, " and "))
}

// fixesSetup reports whether the policy has checks that it guards from a submitter's own setup.
func (p *Policy) fixesSetup() bool { return len(p.checks) > 0 && !p.Gate.OwnSetup }

// allowsTerms refuses what would take a mission round the gate that the policy sets.
func (p *Policy) allowsTerms(spec contracts.Spec) error {
	switch {
	case spec.AdvisoryAntitrunc && !p.Gate.AdvisoryAntitrunc:
		return forbid("enforces anti-truncation; leave out --no-antitrunc-enforce")
	case p.Gate.NoWaivers && len(spec.KnownFailures)+len(spec.MayChange) > 0:
		return forbid("allows no known_failures or may_change; remove them, from r1.yaml too")
	case p.fixesSetup() && (!spec.Setup.Detected && len(spec.Setup.Commands) > 0 || len(spec.Services) > 0):
		return forbid("has checks, which a setup of your own could sway; " +
			"leave setup and services out, from r1.yaml too, or have gate.own_setup set")
	case p.fixesSetup() && spec.Image != "":
		return forbid("has checks, which an image of your own could sway; pass --image none, or have gate.own_setup set")
	case len(p.checks)+len(p.Gate.Protected) > 0 && spec.Uncommitted == "included" && spec.Change == nil:
		return forbid("judges every change, and uncommitted ones would go round it; " +
			"commit them, and check them with r1 verify")
	}
	return nil
}

// tighten holds a composed mission to the policy. What the submitter asked for in so many words is refused if it is too
// much, and a default is lowered.
func (p *Policy) tighten(spec *contracts.Spec, asked contracts.Submission) (notes []string, err error) {
	most := p.ceiling(spec.Budget)
	if err := errors.Join(p.overCeiling(asked.Budget.Over(most)), p.allowsTerms(*spec)); err != nil {
		return nil, err
	}
	switch {
	case p.Parallel > 0 && asked.Parallel > p.Parallel:
		return nil, forbid("allows at most %s at once; lower --parallel", text.Count(p.Parallel, "task"))
	case most != spec.Budget:
		notes = append(notes, fmt.Sprintf("the server's policy lowers the budget to %s, %v minutes and %s",
			text.Dollars(most.USD), most.Minutes, text.Count(most.Turns, "turn")))
	}
	spec.Budget, spec.Parallel = most, min(spec.Parallel, cmp.Or(p.Parallel, spec.Parallel))
	spec.NoPublicRegistries = spec.NoPublicRegistries || !*cmp.Or(p.PublicRegistries, new(true))
	spec.Growth.Most = p.ceiling(spec.Growth.Most)
	if p.Caps.any() { // Only the budget as submitted is held against the caps.
		spec.Growth.Most.USD = 0
	}
	spec.Setup.Fixed = p.fixesSetup()
	spec.Checks, spec.Protected = append(spec.Checks, p.checks...), append(spec.Protected, p.Gate.Protected...)
	if p.Gate.Critic != "" { // It reviews even where skills do all the work, and with no less effort.
		own, _, _ := p.prices.Lookup(p.Gate.Critic)
		critic := *cmp.Or(spec.Models.Critic, &own)
		critic.MaxOutput, critic.Effort = own.MaxOutput, own.Effort
		spec.Models.Critic = &critic
		spec.Models.FixedCritic = true
	}
	return notes, nil
}

// allowsResuming holds a mission to the policy as it is now.
func (p *Policy) allowsResuming(s *mission.State, budget contracts.Budget) error {
	spec := s.Spec
	switch {
	case !p.covers(spec) && spec.Served():
		return conflict("mission %s is under a server's policy; continue it with --server, or in that server's console", s.ID)
	case !p.covers(spec):
		return conflict("mission %s was started without the server; run r1 resume where it was", s.ID)
	case s.Plan.Setup != nil:
		spec.Setup = contracts.Setup{Commands: s.Plan.Setup}
	}
	for _, m := range mission.EachModel(&spec.Models) {
		if err := p.allowsModel(m.Name); err != nil {
			return err
		}
		now := *m
		p.atLeastListPrice(&now)
		if now.Price != m.Price {
			return forbid("has raised the price of %s since this mission began; start a new one", m.Name)
		}
	}
	lacksCheck := func(c contracts.Check) bool { return !slices.Contains(spec.Checks, c) }
	lacksPath := func(glob string) bool { return !slices.Contains(spec.Protected, glob) }
	if slices.ContainsFunc(p.checks, lacksCheck) || slices.ContainsFunc(p.Gate.Protected, lacksPath) ||
		p.Gate.Critic != "" && cmp.Or(spec.Models.Critic, &contracts.Model{}).Name != p.Gate.Critic {
		return forbid("has tightened the gate since this mission began; start a new one, from its branch if you like")
	}
	registriesClosed := !spec.NoPublicRegistries && !*cmp.Or(p.PublicRegistries, new(true))
	if p.Parallel > 0 && spec.Parallel > p.Parallel || registriesClosed {
		return forbid("has lowered parallel or closed the public registries since this mission began; " +
			"start a new one, from its branch if you like")
	}
	return errors.Join(p.overCeiling(budget), p.allowsTerms(spec), p.allowsGrants(spec.Project, spec.Grants))
}
