package llm

import (
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
)

func TestEveryListedModelHasAPrice(t *testing.T) {
	for line := range strings.Lines(builtIn) {
		name, _, _ := strings.Cut(line, "\t")
		if strings.HasPrefix(name, "#") {
			continue
		}
		for _, name := range []string{name, name + "-20260101"} {
			m, priced, err := BuiltIn().Lookup(name)
			plausible := m.Price.Output > m.Price.Input && m.MaxOutput < m.Window
			if err != nil || !priced || !plausible || !strings.Contains(m.PriceSource, ", 20") {
				t.Errorf("%s: %+v, %v, %v", name, m, priced, err)
			}
		}
	}
}

func TestASimilarNameIsNotPriced(t *testing.T) {
	if _, priced, err := BuiltIn().Lookup("openai/gpt-5.5-pro"); priced || err != nil {
		t.Errorf("priced %v, %v", priced, err)
	}
	if _, _, err := BuiltIn().Lookup("gpt-5.5"); err == nil {
		t.Error("a name without a provider was accepted")
	}
}

func TestAGivenPriceKeepsOrNamesTheDiscountForTheCache(t *testing.T) {
	for _, c := range []struct {
		model, price string
		cached       float64
	}{
		{"openai/gpt-5.5", "10,60", 1}, {"openai/own", "10,60", 10}, {"openai/own", "10, 60, 2", 2},
		{"openai/own", "10", -1}, {"openai/own", "1,2,3,4", -1}, {"openai/own", "1,2,x", -1},
	} {
		m, err := BuiltIn().Describe(contracts.ModelChoice{Model: c.model, Price: c.price}, c.model)
		if (err != nil) != (c.cached < 0) || err == nil && m.Price.CacheRead != c.cached {
			t.Errorf("%v: %+v, %v", c, m, err)
		}
	}
}

func FuzzPrices(f *testing.F) {
	f.Add("openai/local\t1\t2\t0.1\t1\t8000\t1000\n")
	f.Fuzz(func(t *testing.T, rows string) {
		if err := (Table{}).Read("the-file", rows); err != nil && !strings.Contains(err.Error(), "the-file") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
