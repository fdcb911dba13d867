package llm

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/r1/r1/contracts"
)

//go:embed models.tsv
var builtIn string

// Table holds what is known of models, by name.
type Table map[string]contracts.Model

// BuiltIn returns the table that r1 ships with.
func BuiltIn() Table {
	t := Table{}
	_ = t.Read("models.tsv", builtIn) // A test reads it.
	return t
}

// Read adds the rows of a file, each in the place of any with its name.
func (t Table) Read(path, content string) error {
	for i, line := range strings.Split(content, "\n") {
		cells := strings.Fields(line)
		if len(cells) == 0 || strings.HasPrefix(cells[0], "#") {
			continue
		}
		var m contracts.Model
		p := &m.Price
		_, err := fmt.Sscan(line, &m.Name, &p.Input, &p.Output, &p.CacheRead, &p.CacheWrite, &m.Window, &m.MaxOutput)
		priced := validRate(p.Input) && validRate(p.Output) && validRate(p.CacheRead) && validRate(p.CacheWrite)
		if err != nil || len(cells) < 8 || !priced || min(m.Window, m.MaxOutput) < 1 {
			return fmt.Errorf("%s:%d: expected a name, four prices, the window, the longest reply, "+
				"and the prices' source and date; r1 cost --prices shows such rows", path, i+1)
		}
		if err := ValidName(m.Name); err != nil {
			return fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
		m.PriceSource = strings.Join(cells[7:], " ")
		t[m.Name] = m
	}
	return nil
}

// String returns the table in the form that Read takes.
func (t Table) String() string {
	rows := builtIn[:strings.Index(builtIn, "\nanthropic/")+1]
	for _, name := range slices.Sorted(maps.Keys(t)) {
		m, p := t[name], t[name].Price
		rows += fmt.Sprintf("%s\t%v\t%v\t%v\t%v\t%d\t%d\t%s\n",
			name, p.Input, p.Output, p.CacheRead, p.CacheWrite, m.Window, m.MaxOutput, m.PriceSource)
	}
	return rows
}

// ValidName returns an error unless a model is named as PROVIDER/NAME.
func ValidName(name string) error {
	if provider, model, _ := strings.Cut(name, "/"); model == "" || !slices.Contains(providers, provider) {
		return fmt.Errorf("model %q: write anthropic/NAME, bedrock/ID, vertex/NAME, "+
			"or openai/NAME for OpenAI and compatible servers such as Ollama", name)
	}
	return nil
}

var dateSuffix = regexp.MustCompile(`-(\d{8}|\d{4}-\d\d-\d\d)$`)

// The parts of a cloud's name for a model that its maker's name lacks.
var (
	cloudPrefix = regexp.MustCompile(`^(bedrock/([a-z-]+\.)?anthropic\.|vertex/)`)
	cloudSuffix = regexp.MustCompile(`(-v\d+(:\d+)?|@\w+)$`)
)

// makersName returns the name under which a model's maker lists it.
func makersName(name string) string {
	if cloudPrefix.MatchString(name) {
		name = cloudSuffix.ReplaceAllString(cloudPrefix.ReplaceAllString(name, "anthropic/"), "")
	}
	return dateSuffix.ReplaceAllString(strings.Replace(name, "openai-responses/", "openai/", 1), "")
}

// Lookup returns what is known of a model. An unlisted one gets common limits and no price, which must not be taken for
// $0.
func (t Table) Lookup(name string) (m contracts.Model, priced bool, err error) {
	m, priced = t[name]
	if !priced {
		m, priced = t[makersName(name)]
	}
	m.Name = name
	if !priced {
		m.Window, m.MaxOutput = 128_000, 8192
	}
	return m, priced, ValidName(name)
}

// FlatPrice prices a model from its input and output rates. Without a known
// discount, cached tokens cost the full rate; Anthropic adds a quarter to write them.
func FlatPrice(model string, input, output float64) contracts.Price {
	p := contracts.Price{Input: input, Output: output, CacheRead: input, CacheWrite: input}
	if !strings.HasPrefix(model, "openai") || strings.Contains(model, "/anthropic/") {
		p.CacheWrite *= 1.25
	}
	return p
}

// Default names a model for whichever key is set.
func Default(getenv func(string) string) (string, error) {
	switch {
	case getenv("ANTHROPIC_API_KEY") != "":
		return Usual["anthropic"], nil
	case getenv("OPENAI_API_KEY") != "":
		return Usual["openai"], nil
	}
	return "", errors.New("no model: set ANTHROPIC_API_KEY or OPENAI_API_KEY; " +
		"for a local server, set OPENAI_BASE_URL and pass --model openai/NAME --price 0,0")
}

// Usual is the model to ask at a provider, if none is named.
var Usual = map[string]string{"anthropic": "anthropic/claude-sonnet-5-5", "openai": "openai/gpt-5.5"}

// Owner returns the provider whose variables a model uses.
func Owner(model string) string {
	provider, _, _ := strings.Cut(model, "/")
	return strings.TrimSuffix(provider, "-responses")
}

// Name returns what a model's provider calls it.
func Name(model string) string { return model[strings.Index(model, "/")+1:] }

var providers = []string{"anthropic", "openai", "openai-responses", "bedrock", "vertex"}
