package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/mission/grant"
	"github.com/r1/r1/libs/missionfile"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/services/host"
)

// contractFlags are the flags that say what a mission must achieve, and with what.
type contractFlags struct {
	file                               string
	checks, setup, services, skillDirs []string
	grants                             grantFlags
	private, refactor                  bool
	knownFailures, mayChange           []string
	limits                             limitFlags
	models                             modelFlags
	sandbox                            string
	packs                              []string
	registry                           string
	// These are for a server.
	project, key, url string
}

// registerProject adds the flags that say how the project is tested, and with what.
func (c *contractFlags) registerProject(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&c.file, "file", "f", "", "read the mission from a YAML `file`")
	flags.StringArrayVar(&c.checks, "check", nil, "shell `command` that must pass; repeatable (default: the detected test command)")
	flags.StringArrayVar(&c.setup, "setup", nil, "`command` that installs dependencies; repeatable (default: detected)")
	flags.StringArrayVar(&c.services, "service", nil, "`postgres` or redis, to start afresh for each workspace and check; repeatable")
	c.grants.register(flags)
	flags.BoolVar(&c.private, "no-public-registries", false, "let setup and the agent reach only the hosts and registries that you grant")
	sandboxFlag(cmd, &c.sandbox)
}

// grantFlags holds the names given for each kind of grant.
type grantFlags map[*grant.Kind]*[]string

func (g *grantFlags) register(flags *pflag.FlagSet) {
	*g = grantFlags{}
	for _, kind := range grant.Kinds {
		(*g)[kind] = flags.StringArray(kind.Flag, nil, kind.Usage+"; repeatable")
	}
}

// grants returns what was given. A file is named from the current folder, which is here in the repository.
func (g grantFlags) grants(here string) (contracts.Grants, error) {
	var list []grant.Grant
	for kind, names := range g {
		for _, name := range *names {
			if kind == grant.File && !filepath.IsAbs(name) {
				name = filepath.Join(here, name)
			}
			if err := kind.Vet(name); err != nil {
				return contracts.Grants{}, fmt.Errorf("--%s: %w", kind.Flag, err)
			}
			list = append(list, grant.Grant{Kind: kind, Name: name})
		}
	}
	return grant.Of(list...), nil
}

// here returns the current folder's path in its repository.
func here() string {
	if repo := git.Around(".", nil); repo != nil {
		return filepath.Dir(repo.Relative("x"))
	}
	return "."
}

func (c *contractFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	c.registerProject(cmd)
	flags.BoolVar(&c.refactor, "refactor", false,
		"behaviour should not change, so no test need show the goal; tests must still run the changed code")
	flags.StringArrayVar(&c.skillDirs, "skills", nil, "`folder` of skills to add or override; repeatable")
	flags.StringArrayVar(&c.packs, "pack", nil, "a pack that the mission needs, as `NAME[@VERSION]`; repeatable")
	flags.StringVar(&c.registry, "registry", "", "`URL` of the registry for packs that are not installed (default: $R1_REGISTRY)")
	flags.StringArrayVar(&c.knownFailures, "known-failure", nil, "`test` that fails before the change and may go on failing; repeatable")
	flags.StringArrayVar(&c.mayChange, "may-change", nil, "`test` or file whose expectations may change without review; repeatable")
	flags.StringVar(&c.project, "project", "", "on a server, the project's `name` (default: $R1_PROJECT, the token's only one, or the repository's name)")
	flags.StringVar(&c.key, "idempotency-key", "", "on a server, any `text`; the same again gets the same mission")
}

// checkLocal refuses the flags that mean nothing without a server.
func (c *contractFlags) checkLocal() error {
	if c.project != "" || c.key != "" || c.url != "" {
		return fmt.Errorf("--project, --idempotency-key and --repo are for a server; %w", errNoServer)
	}
	return nil
}

func sandboxFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "sandbox", "", "auto, bubblewrap, namespaces, landlock, seatbelt or none (default: $R1_SANDBOX, or auto)")
	choices := cobra.FixedCompletions([]string{"auto", "bubblewrap", "namespaces", "landlock", "seatbelt", "none"}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("sandbox", choices) // The flag exists.
}

// request lays the flags over the mission file. Checks from the two add up.
func (c *contractFlags) request(goal string, warn func(...string)) (req host.Request, err error) {
	var file missionfile.File
	if c.file != "" {
		data, err := disk.ReadInput(c.file)
		if err != nil {
			return req, fmt.Errorf("cannot read the mission file: %w", err)
		}
		if file, err = missionfile.Parse(c.file, data); err != nil {
			return req, err
		}
		warn(file.Warnings...)
		if req.Source, err = filepath.Abs(c.file); err != nil {
			return req, err
		}
	}
	given, err := c.limits.file()
	if err != nil {
		return req, err
	}
	given.Goal, given.Checks, given.NoPublicRegistries = goal, file.Checks, c.private
	given.Refactor = c.refactor
	req.RefactorFromFile = file.Refactor && !c.refactor
	req.Here, req.Typed = here(), slices.Concat(c.checks, c.setup)
	given.KnownFailures, given.MayChange = slices.Concat(file.KnownFailures, c.knownFailures), slices.Concat(file.MayChange, c.mayChange)
	if c.setup != nil {
		given.Setup = slices.DeleteFunc(c.setup, func(command string) bool { return command == "" })
	}
	for _, command := range c.checks {
		if strings.TrimSpace(command) == "" {
			return req, errors.New("--check is empty; give a command, such as --check 'make test'")
		}
		given.Checks = append(given.Checks, missionfile.Shell(command))
	}
	if given.Grants, err = c.grants.grants(req.Here); err != nil {
		return req, err
	}
	given.Services = file.Services
	for _, name := range c.services {
		given.Services = append(given.Services, contracts.Service{Name: name})
	}
	if given.Services, err = missionfile.Services(given.Services); err != nil {
		return req, fmt.Errorf("--service: %w", err)
	}
	for _, dir := range c.skillDirs {
		if _, err := os.ReadDir(dir); err != nil {
			return req, fmt.Errorf("--skills: %w", err)
		}
		abs, err := filepath.Abs(dir)
		if err != nil {
			return req, err
		}
		req.SkillDirs = append(req.SkillDirs, abs)
	}
	for _, need := range c.packs {
		if _, err := pack.ParseNeed(need); err != nil {
			return req, fmt.Errorf("--pack: %w", err)
		}
	}
	given.Packs, req.Registry, req.R1 = slices.Concat(file.Packs, c.packs), c.registry, buildVersion()
	req.File = given.Over(file)
	return req, nil
}
