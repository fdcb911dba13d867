package gateway

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/journal/catalog"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

// Caps are dollars a calendar month, in UTC. One that is left out is no cap.
type Caps struct {
	Total   *float64 `json:"total"`
	Person  *float64 `json:"person"`
	Project *float64 `json:"project"`
	// People and Projects have caps of their own, in the place of Person and Project.
	People   map[string]float64 `json:"people"`
	Projects map[string]float64 `json:"projects"`
}

func (c Caps) any() bool {
	return c.Total != nil || c.Person != nil || c.Project != nil || len(c.People)+len(c.Projects) > 0
}

// use is what one mission counts for this month.
type use struct {
	by, project string
	usd         float64
	// before is what it had cost when the month began.
	before float64
}

// held is a FundsHeld, and when it was made.
type held struct {
	contracts.FundsHeld
	at time.Time
}

// holdLife is far longer than the order that follows a hold can take to be stored.
const holdLife = 5 * time.Minute

// uses returns what each mission counts for: its whole budget until it ends, and from then what it cost, in the month
// that it ended.
func uses(missions []catalog.Entry, holds []held, now time.Time) map[string]use {
	month := time.Date(now.UTC().Year(), now.UTC().Month(), 1, 0, 0, 0, 0, time.UTC)
	all, ended := map[string]use{}, map[string]time.Time{}
	for _, m := range missions {
		u := use{by: m.By, project: m.Project}
		for _, e := range m.Endings {
			ended[m.Mission] = e.Sealed
			if e.Sealed.Before(month) {
				u.before = e.USD
			}
		}
		u.usd = max(m.Cost.USD, m.Budget) - u.before
		if m.Project != "" {
			all[m.Mission] = u
		}
	}
	for _, h := range holds {
		if u := all[h.Mission]; now.Sub(h.at) < holdLife && h.at.After(ended[h.Mission]) {
			all[h.Mission] = use{h.By, h.Project, max(u.usd, h.USD-u.before), u.before}
		}
	}
	return all
}

// binding returns the caps on a person in some projects, and how much of each is used.
func (c Caps) binding(all map[string]use, person string, projects ...string) []contracts.Allowance {
	found := []contracts.Allowance{}
	add := func(of string, limit *float64, own map[string]float64, name string, counts func(use) bool) {
		for key, usd := range own {
			if strings.EqualFold(key, name) {
				limit = &usd
			}
		}
		if limit == nil {
			return
		}
		a := contracts.Allowance{Of: strings.TrimSpace(of + " " + name), CapUSD: *limit}
		for _, u := range all {
			if counts(u) {
				a.UsedUSD += u.usd
			}
		}
		found = append(found, a)
	}
	add("person", c.Person, c.People, person, func(u use) bool { return strings.EqualFold(u.by, person) })
	for _, project := range projects {
		add("project", c.Project, c.Projects, project, func(u use) bool { return strings.EqualFold(u.project, project) })
	}
	add("the server", c.Total, nil, "", func(use) bool { return true })
	return found
}

// funds is the end of the funds log.
type funds struct {
	mu       sync.Mutex
	position uint64
	seq      int
	recent   []held
}

// uses reads the holds before the missions, so that no budget falls between the two. The caller holds the lock on the
// funds.
func (g *Gateway) uses(ctx context.Context) (map[string]use, error) {
	f := &g.funds
	err := g.Bus.Read(ctx, contracts.FundsLog, f.position, func(r bus.Record) error {
		e, _ := journal.Decode(r) // An audit reports a damaged record.
		f.position, f.seq = r.Position, max(f.seq, e.Event.Seq)
		if h, ok := e.Payload.(contracts.FundsHeld); ok {
			f.recent = append(f.recent, held{h, e.Event.Time})
		}
		return nil
	})
	f.recent = slices.DeleteFunc(f.recent, func(h held) bool { return time.Since(h.at) > holdLife })
	if err != nil {
		return nil, err
	}
	missions, err := g.catalog.All(ctx)
	return uses(missions, f.recent, time.Now()), err
}

func (g *Gateway) allowances(ctx context.Context, c contracts.Caller) ([]contracts.Allowance, error) {
	if !g.Policy.Caps.any() {
		return []contracts.Allowance{}, nil
	}
	g.funds.mu.Lock()
	defer g.funds.mu.Unlock()
	all, err := g.uses(ctx)
	isGlob := func(name string) bool { return access.CheckProject(name) != nil }
	projects := slices.DeleteFunc(slices.Clone(c.Projects), isGlob)
	for _, u := range all {
		if u.usd > 0 && access.Sees(c, u.project) {
			projects = append(projects, u.project)
		}
	}
	slices.SortStableFunc(projects, func(a, b string) int { return strings.Compare(access.Fold(a), access.Fold(b)) })
	return g.Policy.Caps.binding(all, c.Person, slices.CompactFunc(projects, strings.EqualFold)...), err
}

// hold counts a budget against the caps, and returns it. If it may be cut, it is cut to what is left.
func (g *Gateway) hold(ctx context.Context, want contracts.FundsHeld, mayCut bool) (float64, error) {
	if !g.Policy.Caps.any() {
		return want.USD, nil
	}
	g.funds.mu.Lock()
	defer g.funds.mu.Unlock()
	for {
		all, err := g.uses(ctx)
		if err != nil {
			return 0, err
		}
		h, before := want, all[want.Mission].before
		delete(all, want.Mission)
		for _, a := range g.Policy.Caps.binding(all, want.By, want.Project) {
			left := math.Floor((a.CapUSD-a.UsedUSD)*100+1e-6) / 100
			if mayCut && left > 0 {
				h.USD = min(h.USD, left)
			} else if h.USD-before > max(0, left)+1e-9 {
				const format = "%s may spend %s a month, of which %s is spent or held for missions under way, " +
					"and this one could cost %s; lower --budget-usd, cancel a mission, or have the cap raised"
				return 0, web.Errorf(http.StatusPaymentRequired, format,
					a.Of, text.Dollars(a.CapUSD), text.Dollars(a.UsedUSD), text.Dollars(h.USD-before))
			}
		}
		h.After = g.funds.seq
		if err := journal.Post(ctx, g.Bus, g.Signer, contracts.FundsLog, h); !errors.Is(err, mission.ErrStale) {
			return h.USD, err
		}
	}
}

// allowsAnother keeps one person from taking every worker. Submissions that race may each get in.
func (g *Gateway) allowsAnother(ctx context.Context, person string) error {
	most := g.Policy.Limits.Running
	if most == 0 {
		return nil
	}
	all, err := g.catalog.All(ctx)
	others := func(m catalog.Entry) bool { return m.Status != contracts.Running || !strings.EqualFold(m.By, person) }
	all = slices.DeleteFunc(all, others)
	if len(all) >= most {
		return forbid("lets one person run %s at once; wait for one to end, or cancel it", text.Count(most, "mission"))
	}
	return err
}
