package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagSections orders the help of a command that has many flags. A flag that is not named here comes last.
var flagSections = []struct{ title, names string }{
	{"Everyday flags", "base head goal check file model critic budget-usd no-plan include-dirty refactor detach"},
	{"Where the work comes from", "issue tasks-from spec confirm-plan git-init"},
	{"Limits", "timeout max-turns parallel"},
	{"Models", "planner fallback agent effort price context-window max-output"},
	{"The project's setup and tests", "setup image service known-failure may-change no-antitrunc-enforce"},
	{"What the sandbox may use",
		"env setup-secret grant-file allow-host registry-token endpoint allow-image no-public-registries sandbox"},
	{"Skills", "skills pack registry"},
	{"Reports and notices", "markdown junit sarif notify"},
	{"On a server", "project repo idempotency-key"},
}

// fewFlags is how many flags read well as one list.
const fewFlags = 16

// listFlagsInSections changes the help of a command, and of all those under it.
func listFlagsInSections(root *cobra.Command) {
	cobra.AddTemplateFunc("describeFlags", describeFlags)
	const oneList = "Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}"
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), oneList, "{{describeFlags .LocalFlags}}", 1))
}

func describeFlags(flags *pflag.FlagSet) string {
	var rest []*pflag.Flag
	flags.VisitAll(func(f *pflag.Flag) { rest = append(rest, f) })
	if len(rest) <= fewFlags {
		return describeSection("Flags", rest)
	}
	var sections []string
	for _, section := range flagSections {
		var own []*pflag.Flag
		for name := range strings.FieldsSeq(section.names) {
			if f := flags.Lookup(name); f != nil && !f.Hidden {
				own = append(own, f)
			}
		}
		if own != nil {
			sections = append(sections, describeSection(section.title, own))
		}
		rest = slices.DeleteFunc(rest, func(f *pflag.Flag) bool { return slices.Contains(own, f) })
	}
	return strings.Join(append(sections, describeSection("Other flags", rest)), "\n\n")
}

func describeSection(title string, flags []*pflag.Flag) string {
	set := pflag.NewFlagSet(title, pflag.ContinueOnError)
	set.SortFlags = false
	for _, f := range flags {
		set.AddFlag(f)
	}
	return title + ":\n" + strings.TrimRight(set.FlagUsagesWrapped(120), "\n")
}
