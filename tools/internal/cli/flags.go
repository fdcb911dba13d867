package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/llm"
)

// exactly is cobra.ExactArgs with an error that shows the usage.
func exactly(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if n != anyNumber && len(args) != n {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// notEmpty refuses flags that were given an empty value, as by an unset variable, and would then demand nothing.
func notEmpty(names ...string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		for _, name := range names {
			if f := cmd.Flags().Lookup(name); f.Changed && f.Value.String() == "" {
				return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
			}
		}
		return nil
	}
}

// limitFlags are the flags that set a budget.
type limitFlags struct {
	flags   *pflag.FlagSet
	usd     float64
	turns   int
	timeout time.Duration
}

func (l *limitFlags) register(flags *pflag.FlagSet, defaults ...string) {
	l.flags, defaults = flags, append(defaults, "", "", "")
	flags.Float64Var(&l.usd, "budget-usd", 0, "most dollars to spend on models"+defaults[0])
	flags.IntVar(&l.turns, "max-turns", 0, "most replies from the model that does the work"+defaults[1])
	flags.DurationVar(&l.timeout, "timeout", 0, "longest time to run, such as 90m"+defaults[2])
}

// given returns the limits that were given.
func (l *limitFlags) given() (limits contracts.Limits, err error) {
	switch {
	case l.flags == nil:
	case l.usd < 0 || math.IsNaN(l.usd) || math.IsInf(l.usd, 0):
		return limits, errors.New("--budget-usd needs a finite sum that is not negative")
	case l.flags.Changed("max-turns") && l.turns < 1:
		return limits, errors.New("--max-turns needs at least 1")
	case l.flags.Changed("timeout") && l.timeout <= 0:
		return limits, errors.New("--timeout needs a positive duration, such as 90m")
	case l.flags.Changed("budget-usd"):
		limits.USD = &l.usd
	}
	limits.Turns, limits.Minutes = l.turns, l.timeout.Minutes()
	return limits, nil
}

// modelFlags are the flags that choose and price models.
type modelFlags struct {
	contracts.ModelChoice
	table llm.Table
}

func (m *modelFlags) register(flags *pflag.FlagSet, criticDefault string) {
	flags.StringVar(&m.Critic, "critic", "",
		"`model` that reviews the change, or rules to review without one (default: "+criticDefault+")")
	flags.StringVar(&m.Price, "price", "",
		"dollars per million input and output tokens, as `IN,OUT[,CACHED]`, for a model with no known price")
	flags.IntVar(&m.Window, "context-window", 0, "the model's context window in `tokens`, if r1 does not know it")
	flags.IntVar(&m.MaxOutput, "max-output", 0,
		"most `tokens` in one reply, thinking included, up to a quarter of the window (default: as listed, or 8192)")
	flags.StringVar(&m.Effort, "effort", "",
		"how hard the model thinks, as a `level`: "+strings.Join(llm.Efforts, ", ")+" (default: its provider's)")
}

// over replaces the models that the flags name. A critic that had the executor's model follows it.
func (m *modelFlags) over(was contracts.Models) (models contracts.Models, err error) {
	models = was
	if _, known := m.table[was.Implementer.Name]; !known {
		m.table[was.Implementer.Name] = *was.Implementer
	}
	if m.Model != "" || m.Critic == "" && (m.Price+m.Effort != "" || m.Window != 0 || m.MaxOutput != 0) {
		m.Model = cmp.Or(m.Model, was.Implementer.Name)
		if models.Implementer, err = m.model(m.Model); err != nil {
			return models, err
		}
	}
	switch {
	case m.Critic == llm.ByRule:
		models.Critic = nil
	case m.Critic != "":
		models.Critic, err = m.model(m.Critic)
	case was.Critic != nil && was.Critic.Name == was.Implementer.Name:
		models.Critic = models.Implementer
	}
	return models, err
}

func (m *modelFlags) model(name string) (*contracts.Model, error) {
	return m.table.Describe(m.ModelChoice, name)
}
