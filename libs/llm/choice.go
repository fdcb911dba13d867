package llm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
)

// ByRule stands for no model, where a critic is named.
const ByRule = "rules"

// Efforts are the levels that both Anthropic and OpenAI know.
var Efforts = []string{"low", "medium", "high", "xhigh", "max"}

// Choose gives each role its model. The choice must name the executor's.
func (t Table) Choose(c contracts.ModelChoice) (models contracts.Models, err error) {
	if models.Implementer, err = t.Describe(c, c.Model); err != nil {
		return models, err
	}
	for _, name := range c.Fallbacks {
		m, err := t.Describe(c, name)
		if err != nil {
			return models, err
		}
		models.Fallbacks = append(models.Fallbacks, *m)
	}
	models.Planner, err = t.Describe(c, cmp.Or(c.Planner, c.Model))
	if err != nil || c.Critic == ByRule {
		return models, err
	}
	models.Critic, err = t.Describe(c, cmp.Or(c.Critic, c.Model))
	return models, err
}

// Describe looks a model up. The choice's price, limits and effort describe the main model, and any other that the
// table lacks.
func (t Table) Describe(c contracts.ModelChoice, name string) (*contracts.Model, error) {
	model, known, err := t.Lookup(name)
	switch described := !known || name == cmp.Or(c.Model, c.Critic); {
	case err != nil:
		return nil, err
	case !known && c.Price == "":
		return nil, fmt.Errorf("the price of %s is not known, so its spending cannot be limited; "+
			"pass --price IN,OUT in dollars per million tokens, or --price 0,0 if it is free", name)
	case c.Window != 0 && c.Window < 2048:
		return nil, errors.New("--context-window needs at least 2048 tokens")
	case c.MaxOutput != 0 && c.MaxOutput < 256:
		return nil, errors.New("--max-output needs at least 256 tokens")
	case c.Effort != "" && !slices.Contains(Efforts, c.Effort):
		return nil, fmt.Errorf("--effort %q: give one of %s", c.Effort, strings.Join(Efforts, ", "))
	case !described:
		return &model, nil
	}
	model.Window = cmp.Or(c.Window, model.Window)
	model.MaxOutput = cmp.Or(c.MaxOutput, model.MaxOutput)
	model.Effort = c.Effort
	if c.Price == "" {
		return &model, nil
	}
	model.Price, err = readPrice(c.Price, model)
	model.PriceSource = "--price, " + time.Now().Format(time.DateOnly)
	return &model, err
}

// readPrice reads IN,OUT or IN,OUT,CACHED. A listed model keeps its discount for the cache.
func readPrice(given string, listed contracts.Model) (contracts.Price, error) {
	words := strings.Split(given, ",")
	var rates []float64
	for _, word := range words {
		if rate, err := strconv.ParseFloat(strings.TrimSpace(word), 64); err == nil && validRate(rate) {
			rates = append(rates, rate)
		}
	}
	if len(rates) != len(words) || len(rates) < 2 || len(rates) > 3 {
		return contracts.Price{}, fmt.Errorf("--price %q: give dollars per million input and output tokens, "+
			"such as 3,15, or with cached ones 3,15,0.3", given)
	}
	price := FlatPrice(listed.Name, rates[0], rates[1])
	if len(rates) == 3 {
		price.CacheRead = rates[2]
	} else if was := listed.Price; was.Input > 0 {
		price.CacheRead = price.Input * was.CacheRead / was.Input
	}
	return price, nil
}

func validRate(rate float64) bool { return rate >= 0 && !math.IsInf(rate, 0) }
