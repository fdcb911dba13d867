package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// help returns what r1 prints for some arguments and --help, and the command that it describes.
func help(t *testing.T, args ...string) (string, *cobra.Command) {
	t.Helper()
	var out strings.Builder
	root := (&app{stdout: &out, stderr: &out}).root()
	root.SetOut(&out)
	root.SetArgs(append(args, "--help"))
	cmd, err := root.ExecuteC()
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), cmd
}

// sections returns the titles in a help text that end with a colon, and the indented lines under each.
func sections(text string) (titles []string, lines map[string]string) {
	lines = map[string]string{}
	for block := range strings.SplitSeq(text, "\n\n") {
		if title, body, ok := strings.Cut(block, ":\n"); ok && !strings.Contains(title, "\n") {
			titles = append(titles, title)
			lines[title] = "\n" + body
		}
	}
	return titles, lines
}

func TestEveryCommandIsInAGroupAndTheEverydayOnesComeFirst(t *testing.T) {
	text, root := help(t)
	titles, lines := sections(text)
	for _, cmd := range root.Commands() {
		ownedByCobra := cmd.Name() == "help" || cmd.Name() == "completion"
		if !cmd.Hidden && !ownedByCobra && !strings.Contains(lines[cmd.GroupID], "\n  "+cmd.Name()+" ") {
			t.Errorf("r1 %s is in no group:\n%s", cmd.Name(), text)
		}
	}
	first := titles[slices.Index(titles, "Examples")+1]
	if first != "Everyday commands" || !strings.HasPrefix(lines[first], "\n  run ") {
		t.Errorf("the first group is %s:%s", first, lines[first])
	}
}

func TestEveryFlagOfRunIsInASectionAndTheEverydayOnesComeFirst(t *testing.T) {
	text, run := help(t, "run")
	titles, lines := sections(text)
	run.LocalFlags().VisitAll(func(f *pflag.Flag) {
		row := regexp.MustCompile(`\n  (-\w, |    )--` + f.Name + ` `)
		var under []string
		for _, title := range titles {
			if row.MatchString(lines[title]) {
				under = append(under, title)
			}
		}
		if !f.Hidden && f.Name != "help" && (len(under) != 1 || under[0] == "Other flags") {
			t.Errorf("--%s is listed under %q", f.Name, under)
		}
	})
	first := titles[slices.IndexFunc(titles, func(title string) bool { return strings.HasPrefix(lines[title], "\n   ") })]
	if first != "Everyday flags" || !strings.Contains(lines[first], "--check ") {
		t.Errorf("the first section is %s:%s", first, lines[first])
	}
}

func TestEverySectionNamesOnlyFlagsThatExist(t *testing.T) {
	_, run := help(t, "run")
	_, verify := help(t, "verify")
	for _, section := range flagSections {
		for name := range strings.FieldsSeq(section.names) {
			if run.Flags().Lookup(name) == nil && verify.Flags().Lookup(name) == nil {
				t.Errorf("%s names --%s, which neither run nor verify has", section.title, name)
			}
		}
	}
}
