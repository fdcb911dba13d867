package cli

import (
	"cmp"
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
	"github.com/r1/r1/tools/internal/operator"
)

// requestFlags are the flags that say what a mission must achieve, and with what.
type requestFlags struct {
	file, image                        string
	checks, setup, services, skillDirs []string
	grants                             grantFlags
	private, refactor                  bool
	knownFailures, mayChange           []string
	limits                             limitFlags
	models                             modelFlags
	packs                              []string
	registry                           string
	// These are for a server.
	project, key string
}

// registerProject adds the flags that say how the project is tested, and with what.
func (f *requestFlags) registerProject(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.file, "file", "f", "", "read the mission from a YAML `file`")
	flags.StringArrayVar(&f.checks, "check", nil,
		"shell `command` that must pass; repeatable (default: the detected test command)")
	flags.StringArrayVar(&f.setup, "setup", nil, "`command` that installs dependencies; repeatable (default: detected)")
	flags.StringVar(&f.image, "image", "",
		"`image` to run everything in, or none for the host's toolchains (default: the devcontainer's)")
	flags.StringArrayVar(&f.services, "service", nil,
		"`postgres` or redis, to start afresh for each workspace and check; repeatable")
	f.grants.register(flags)
	flags.BoolVar(&f.private, "no-public-registries", false,
		"let setup and the agent reach only the hosts and registries that you grant")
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

func (f *requestFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.registerProject(cmd)
	flags.BoolVar(&f.refactor, "refactor", false,
		"behaviour should not change, so no test need show the goal; tests must still run the changed code")
	flags.StringArrayVar(&f.skillDirs, "skills", nil, "`folder` of skills to add or override; repeatable")
	flags.StringArrayVar(&f.packs, "pack", nil, "a pack that the mission needs, as `NAME[@VERSION]`; repeatable")
	flags.StringVar(&f.registry, "registry", "",
		"`URL` of the registry for packs that are not installed (default: $R1_REGISTRY)")
	flags.StringArrayVar(&f.knownFailures, "known-failure", nil,
		"`test` that fails before the change and may go on failing; repeatable")
	flags.StringArrayVar(&f.mayChange, "may-change", nil,
		"`test` or file whose expectations may change without review; repeatable")
	flags.StringVar(&f.project, "project", "",
		"the project's `name` (default: $R1_PROJECT, the token's only one, or the repository's name)")
	flags.StringVar(&f.key, "idempotency-key", "", "any `text`; the same again gets the same mission")
}

func sandboxFlag(cmd *cobra.Command, name *string) {
	names := []string{"auto", "bubblewrap", "namespaces", "landlock", "seatbelt", "none"}
	cmd.Flags().StringVar(name, "sandbox", "", "one of "+strings.Join(names, ", ")+" (default: $R1_SANDBOX, or auto)")
	choices := cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("sandbox", choices) // The flag exists.
}

// request lays the flags over the mission file. The lists in the two add up, but for setup.
func (a *app) request(f *requestFlags, goal string) (req operator.Request, err error) {
	file, err := a.readMissionFile(f.file)
	if err != nil {
		return req, err
	}
	if f.file != "" {
		if req.File, err = filepath.Abs(f.file); err != nil {
			return req, err
		}
	}
	given, err := f.submission(file.Submission)
	if err != nil {
		return req, err
	}
	given.Goal = goal
	req.Submission = missionfile.Over(given, file.Submission)
	req.RefactorFromFile = file.Refactor && !f.refactor
	req.Typed = slices.Concat(f.checks, f.setup)
	req.Registry = f.registry
	req.Key = f.key
	req.Sandbox = a.attend.sandbox
	req.Notify = cmp.Or(a.attend.notify, file.Notify)
	req.SkillDirs, err = skillFolders(f.skillDirs)
	return req, err
}

func (a *app) readMissionFile(path string) (missionfile.File, error) {
	if path == "" {
		return missionfile.File{}, nil
	}
	data, err := disk.ReadInput(path)
	if err != nil {
		return missionfile.File{}, fmt.Errorf("cannot read the mission file: %w", err)
	}
	file, err := missionfile.Parse(path, data)
	a.warn(file.Warnings...)
	return file, err
}

var errEmptyCheck = errors.New("--check is empty; give a command, such as --check 'make test'")

// submission returns what the flags say, added to a mission file's lists.
func (f *requestFlags) submission(file contracts.Submission) (s contracts.Submission, err error) {
	s = contracts.Submission{
		Project:            f.project,
		Image:              f.image,
		Refactor:           f.refactor,
		Checks:             file.Checks,
		KnownFailures:      slices.Concat(file.KnownFailures, f.knownFailures),
		MayChange:          slices.Concat(file.MayChange, f.mayChange),
		Services:           file.Services,
		Packs:              slices.Concat(file.Packs, f.packs),
		NoPublicRegistries: f.private,
		ModelChoice:        f.models.ModelChoice,
	}
	if f.setup != nil {
		s.Setup = slices.DeleteFunc(slices.Clone(f.setup), func(command string) bool { return command == "" })
	}
	for _, command := range f.checks {
		if strings.TrimSpace(command) == "" {
			return s, errEmptyCheck
		}
		s.Checks = append(s.Checks, contracts.CheckRequest{Command: command})
	}
	for _, name := range f.services {
		s.Services = append(s.Services, contracts.Service{Name: name})
	}
	if s.Services, err = missionfile.Services(s.Services); err != nil {
		return s, fmt.Errorf("--service: %w", err)
	}
	if err := missionfile.ValidImage(f.image); err != nil {
		return s, fmt.Errorf("--image: %w", err)
	}
	for _, need := range f.packs {
		if _, err := pack.ParseNeed(need); err != nil {
			return s, fmt.Errorf("--pack: %w", err)
		}
	}
	if s.Budget, err = f.limits.given(); err != nil {
		return s, err
	}
	s.Grants, err = f.grants.grants(here())
	return s, err
}

// skillFolders returns the absolute paths of the folders that --skills names.
func skillFolders(given []string) (folders []string, err error) {
	for _, dir := range given {
		if _, err := os.ReadDir(dir); err != nil {
			return nil, fmt.Errorf("--skills: %w", err)
		}
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return nil, err
		}
		folders = append(folders, absolute)
	}
	return folders, nil
}
