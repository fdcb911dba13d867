package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/libs/text"
)

// Policy is what the server's operator demands of every mission. A submitter can only tighten it.
type Policy struct {
	// Reach is that of every project, and Projects add to it for one.
	Reach    `json:",inline"`
	Projects map[string]Reach `json:"projects"`
	// PublicRegistries is true unless it is given.
	PublicRegistries *bool `json:"public_registries"`
	Models           struct {
		Default string `json:"default"`
		// Allowed is empty if any model is.
		Allowed []allowedModel `json:"allowed"`
	} `json:"models"`
	Gate struct {
		// Critic is the one model that reviews, and Checks and Protected are added to every mission's.
		Critic    string      `json:"critic"`
		Checks    []gateCheck `json:"checks"`
		Protected []string    `json:"protected"`
		// NoWaivers refuses known_failures and may_change.
		NoWaivers bool `json:"no_waivers"`
		// These allow what is otherwise refused. OwnSetup matters only beside Checks, which a setup can sway.
		OwnSetup          bool `json:"own_setup"`
		AdvisoryAntitrunc bool `json:"advisory_antitrunc"`
		SelfApproval      bool `json:"self_approval"`
	} `json:"gate"`
	// Budget and Parallel are the most that one mission may have.
	Budget   contracts.Limits `json:"budget"`
	Parallel int              `json:"parallel"`
	Caps     Caps             `json:"caps"`
	Limits   struct {
		// Requests and Submissions are a minute's, and like Streams are for one person at one replica.
		Requests    int `json:"requests_per_minute"`
		Submissions int `json:"submissions_per_minute"`
		Streams     int `json:"streams"`
		BundleMiB   int `json:"bundle_mib"`
		// Running is how many missions one person may have under way, or 0 for any number.
		Running int `json:"running"`
	} `json:"limits"`

	// prices are those that the policy holds missions to.
	prices llm.Table
	checks []contracts.Check
	// modelTable returns what is known of models, and noDefault says why Models.Default is empty.
	modelTable func() (llm.Table, error)
	noDefault  error
	// personal is true for a PersonalPolicy.
	personal bool
}

// PersonalPolicy is for a person's own missions, on their own checkouts. It demands nothing of those.
func PersonalPolicy(env settings.Environ, modelTable func() (llm.Table, error)) Policy {
	p := Policy{personal: true, modelTable: modelTable}
	p.Gate.AdvisoryAntitrunc = true
	p.Limits.Streams = defaultStreams
	p.Models.Default, p.noDefault = llm.Default(env.Get)
	p.Models.Default = cmp.Or(env.Get("R1_MODEL"), p.Models.Default)
	return p
}

const defaultStreams = 1000

// Reach is what the server lends to a mission.
type Reach struct {
	// Repositories are globs of the URLs that it may start from.
	Repositories []string `json:"repositories"`
	// Grants are those that it may ask for.
	contracts.Grants `json:",inline"`
}

func (p *Policy) reach(project string) Reach {
	all := p.Reach
	for name, own := range p.Projects {
		if strings.EqualFold(name, project) {
			all = Reach{slices.Concat(all.Repositories, own.Repositories), grant.Join(all.Grants, own.Grants)}
		}
	}
	return all
}

func (r Reach) vet() (errs []error) {
	for _, glob := range r.Repositories {
		errs = append(errs, missionfile.ValidGlob(glob))
	}
	return append(errs, grant.Vet(r.Grants))
}

// gateCheck is a check as the API writes it, or as a mission file does.
type gateCheck struct{ contracts.CheckRequest }

func (c *gateCheck) UnmarshalJSON(data []byte) error {
	if c.CheckRequest.UnmarshalJSON(data) == nil {
		return nil
	}
	asPlan := fmt.Appendf(nil, "checks: [%s]", bytes.TrimSpace(data))
	plan, err := missionfile.ParsePlan("a check under gate.checks", asPlan)
	if err == nil {
		c.CheckRequest = plan.Checks[0]
	}
	return err
}

type allowedModel struct {
	Name      string           `json:"name"`
	Price     *contracts.Price `json:"price"`
	Window    int              `json:"window"`
	MaxOutput int              `json:"max_output"`
}

// ParsePolicy reads a policy, which may be empty, over the server's prices and default model.
func ParsePolicy(data []byte, prices llm.Table, defaultModel string) (p Policy, err error) {
	err = yaml.UnmarshalWithOptions([]byte(text.Decode(data)), &p, yaml.Strict(), yaml.UseJSONUnmarshaler())
	if err != nil {
		return p, errors.New(yaml.FormatError(err, false, false))
	}
	p.Limits.Requests = cmp.Or(p.Limits.Requests, 3000)
	p.Limits.Submissions = cmp.Or(p.Limits.Submissions, 600)
	p.Limits.Streams = cmp.Or(p.Limits.Streams, defaultStreams)
	p.Limits.BundleMiB = cmp.Or(p.Limits.BundleMiB, 1024)
	prices = maps.Clone(prices)
	p.prices = prices
	p.modelTable = func() (llm.Table, error) { return prices, nil }
	p.noDefault = errors.New("the server has no default model; name one with --model")
	errs := []error{p.vetNumbers()}
	for _, m := range p.Models.Allowed {
		errs = append(errs, p.allow(m))
	}
	switch {
	case p.Models.Default == "" && p.allows(defaultModel):
		p.Models.Default = defaultModel
	case p.Models.Default == "":
		p.Models.Default = p.Models.Allowed[0].Name
	case !p.allows(p.Models.Default):
		errs = append(errs, fmt.Errorf("models.default: %s is not among models.allowed", p.Models.Default))
	}
	_, priced, _ := p.prices.Lookup(p.Gate.Critic)
	if p.Gate.Critic == llm.ByRule {
		errs = append(errs, errors.New("gate.critic: the rules review every mission already; name a model, or leave it out"))
	} else if p.Gate.Critic != "" && (!priced || !p.allows(p.Gate.Critic)) {
		errs = append(errs, fmt.Errorf("gate.critic: list %s, with its price, under models.allowed", p.Gate.Critic))
	}
	for i, asked := range p.Gate.Checks {
		c, err := missionfile.Check(asked.CheckRequest)
		c.ID, c.Origin = fmt.Sprint("policy-", i+1), contracts.FromPolicy
		if err == nil && c.Kind == contracts.SkillCheck {
			err = errors.New("a repository could replace a skill, so give a command")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("gate.checks: %w", err))
		}
		p.checks = append(p.checks, c)
	}
	for _, glob := range p.Gate.Protected {
		errs = append(errs, missionfile.ValidGlob(glob))
	}
	for _, r := range append(slices.Collect(maps.Values(p.Projects)), p.Reach) {
		errs = append(errs, r.vet()...)
	}
	return p, errors.Join(errs...)
}

func (p *Policy) vetNumbers() error {
	l := p.Limits
	leastCount := min(p.Budget.Turns, p.Parallel, l.Requests, l.Submissions, l.Streams, l.BundleMiB, l.Running)
	numbers := []float64{p.Budget.Minutes, float64(leastCount)}
	numbers = slices.AppendSeq(numbers, maps.Values(p.Caps.People))
	numbers = slices.AppendSeq(numbers, maps.Values(p.Caps.Projects))
	for _, usd := range []*float64{p.Budget.USD, p.Caps.Total, p.Caps.Person, p.Caps.Project} {
		numbers = append(numbers, *cmp.Or(usd, new(0.0)))
	}
	for _, m := range p.Models.Allowed {
		price := cmp.Or(m.Price, &contracts.Price{})
		leastSize := float64(min(m.Window, m.MaxOutput))
		numbers = append(numbers, price.Input, price.Output, price.CacheRead, price.CacheWrite, leastSize)
	}
	if slices.ContainsFunc(numbers, func(n float64) bool { return !(n >= 0) || math.IsInf(n, 0) }) {
		return errors.New("every price, cap and limit must be a finite number that is not negative")
	}
	return nil
}

func (p *Policy) allow(a allowedModel) error {
	m, priced, err := p.prices.Lookup(a.Name)
	if err == nil && !priced && a.Price == nil {
		err = fmt.Errorf("the price of %s is not known; give it, as in price: {input: 3, output: 15}", a.Name)
	}
	if err != nil {
		return fmt.Errorf("models.allowed: %w", err)
	}
	if a.Price != nil {
		flat := llm.FlatPrice(a.Name, a.Price.Input, a.Price.Output)
		flat.CacheRead = cmp.Or(a.Price.CacheRead, flat.CacheRead)
		flat.CacheWrite = cmp.Or(a.Price.CacheWrite, flat.CacheWrite)
		m.Price, m.PriceSource = flat, "the server's policy"
	}
	m.Window, m.MaxOutput = cmp.Or(a.Window, m.Window), cmp.Or(a.MaxOutput, m.MaxOutput)
	p.prices[a.Name] = m
	return nil
}

func (p *Policy) allows(model string) bool {
	listed := slices.ContainsFunc(p.Models.Allowed, func(a allowedModel) bool { return a.Name == model })
	return listed || len(p.Models.Allowed) == 0
}

func (p *Policy) allowedModels() []contracts.Model {
	models := []contracts.Model{}
	for _, a := range p.Models.Allowed {
		models = append(models, p.prices[a.Name])
	}
	return models
}
