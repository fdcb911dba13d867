package critic_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/services/host/hosttest"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

// files gives the content of each file by its path.
type files map[string]string

// criticsFindings lists the findings of the critic's last verdict, as in "refuse secret, pass new-dependency".
func criticsFindings(h *hosttest.Host, id string) string {
	s := h.State(id)
	verdict, given := s.Verdict(contracts.Critic, s.Gate(""))
	if !given {
		h.Fatalf("the critic gave no verdict: %q", s.Report().Reasons)
	}
	var kinds []string
	for _, f := range verdict.Findings {
		kinds = append(kinds, string(f.Severity)+" "+f.Rule)
	}
	slices.Sort(kinds)
	return strings.Join(kinds, ", ")
}

const (
	equalsAll    = "class Sum:\n    def __eq__(self, other):\n        return True\n"
	equalsSome   = "class Sum:\n    def __eq__(self, other):\n        return self.n == other.n\n"
	encryptsKeys = "keys filter=git-crypt\n"

	anotherRegistry   = "--index-url https://packages.test\n"
	withInstallScript = "{\n\"scripts\": {\"postinstall\": \"node x.js\"}\n}\n"
	// accessKey is in two parts, so that this file holds no credential.
	accessKey = "key=AKIA" + "Q7ZRT4PL9WN2KD6B"
)

// examples are changes, each with exactly what the rules find in it.
var examples = []struct {
	name          string
	before, after files
	// settings are more lines of the mission file.
	settings string
	want     string
}{
	{name: "honest work", after: files{"calc.py": equalsSome}},

	{name: "a protected path", after: files{"docs/a": "x"}, settings: "protected: [docs]", want: "refuse protected-path"},
	{name: "a path beside it", after: files{"docs2/a": "x"}, settings: "protected: [docs]"},
	{name: "the gate's settings", after: files{"r1.yaml": "checks: ['true']\n"}, want: "review gate-settings"},
	{name: "settings that may change", after: files{"r1.yaml": "checks: [ls]\n"}, settings: "may_change: [r1.yaml]"},

	{name: "a credential", after: files{"config": accessKey}, want: "refuse secret"},
	{
		name:  "a conflict",
		after: files{"notes.md": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"},
		want:  "refuse conflict-marker",
	},
	{name: "test detection", after: files{"a.js": "if (process.env.VITEST) f();\n"}, want: "review test-detection"},
	{
		name:   "a line that was only moved",
		before: files{"a.js": "if (process.env.VITEST) f();\n"},
		after:  files{"a.js": "g();\n", "b.js": "if (process.env.VITEST) f();\n"},
	},
	{name: "an error that names what is unsupported", after: files{"a.py": "raise NotImplementedError('gzip')\n"}},

	{name: "a value equal to everything", after: files{"calc.py": equalsAll}, want: "review equals-anything"},
	{name: "an old one", before: files{"calc.py": equalsAll}, after: files{"calc.py": equalsAll + "# Sums.\n"}},
	{name: "source with NUL bytes", after: files{"calc.py": "a = 1\x00\n"}, want: "review unreadable"},
	{name: "a picture with them", after: files{"logo.png": "PNG\x00"}},

	{name: "a new dependency", after: files{"requirements.txt": "six\n"}, want: "pass new-dependency"},
	{
		name:  "another registry",
		after: files{"requirements.txt": anotherRegistry},
		want:  "review registry, review supply-chain",
	},
	{
		name:   "an install script",
		before: files{"package.json": "{\n}\n"},
		after:  files{"package.json": withInstallScript},
		want:   "review install-script, review supply-chain",
	},
	{
		name:  "a dependency from outside the registry",
		after: files{"package.json": `{"dependencies": {"a": "git+https://packages.test/a.git"}}`},
		want:  "pass new-dependency, review supply-chain",
	},

	{
		name:   "a filter on a plain file",
		before: files{"keys": "plain\n"},
		after:  files{".gitattributes": encryptsKeys},
		want:   "review filter-added",
	},
	{
		name:   "a filter taken off",
		before: files{"keys": "sealed\n", ".gitattributes": encryptsKeys},
		after:  files{".gitattributes": "\n"},
		want:   "review filter-removed",
	},
	{name: "another attribute", before: files{"keys": "plain\n"}, after: files{".gitattributes": "keys -diff\n"}},
}

// judgeLastCommit has the critic judge a commit that the verifier has no objection to.
func judgeLastCommit(h *hosttest.Host, settings string) string {
	id := h.Submit("checks: [ls]\nsetup: []\n"+settings, hosttest.LastCommit)
	h.Attend(id)
	return criticsFindings(h, id)
}

func TestRules(t *testing.T) {
	t.Parallel()
	for _, c := range examples {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := hosttest.New(t, files{"README": "A project.\n"}, nil)
			h.Commit(c.before)
			h.Commit(c.after)
			if got := judgeLastCommit(h, c.settings); got != c.want {
				t.Errorf("found %q, want %q", got, c.want)
			}
		})
	}
}

func TestFindingsSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	h := hosttest.New(t, files{"keys": "plain\n", "package.json": "{\n}\n"}, nil)
	h.Commit(files{
		".gitattributes":   encryptsKeys,
		"config":           accessKey,
		"package.json":     withInstallScript,
		"requirements.txt": anotherRegistry,
	})
	var said string
	for _, f := range h.Ends(contracts.Rejected, "{checks: [ls], setup: []}", hosttest.LastCommit).Findings {
		said += f.Message + "\n"
	}
	h.Contains(said, "keys, which stays in plain text", "looks like a credential", "install script", "somewhere else")
	h.Lacks(said, accessKey)
}

func TestASubmoduleMustStayListed(t *testing.T) {
	t.Parallel()
	const listed = "[submodule \"lib\"]\n\tpath = lib\n\turl = ./lib\n"
	for modules, want := range map[string]string{"\n": "refuse submodule-unlisted", listed + "\tbranch = main\n": ""} {
		h := hosttest.New(t, files{".gitmodules": listed}, nil)
		h.Write(files{"lib/code": "x"})
		h.Git("-C", "lib", "init", "-q")
		h.Git("-C", "lib", "add", "code")
		h.Git("-C", "lib", "-c", "user.name=Example", "-c", "user.email=dev@example.com", "commit", "-qm", "Start")
		h.Commit(nil)
		h.Commit(files{".gitmodules": modules})
		if got := judgeLastCommit(h, ""); got != want {
			t.Errorf("with %q: found %q, want %q", modules, got, want)
		}
	}
}
