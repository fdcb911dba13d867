package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/skill"
	"github.com/r1/r1/libs/skill/prove"
)

// packApp is the pack commands, and the flags that they share.
type packApp struct {
	*app
	in        install.Installer
	keyFile   string
	user, yes bool
}

func (a *app) packCommand() *cobra.Command {
	p := &packApp{app: a}
	cmd := group("pack", "Make, sign, publish and install packs of skills",
		leaf("init DIR", 1, "Make a pack, named after its folder", p.init),
		p.signCommand(), p.verifyCommand(), p.archiveCommand(),
		p.withPack("publish DIR|FILE", 1, "Publish a signed pack to a registry", p.publish),
		p.withPack("push DIR|FILE oci://HOST/NAME[:TAG]", 2,
			"Push a signed pack to an OCI registry, after the checks of verify", p.push),
		p.revokeCommand(), p.searchCommand(),
		leaf("info NAME[@VERSION]|DIR|FILE|oci://REF", 1,
			"Show a pack's publisher, skills and capabilities, without installing it", p.info),
		leaf("list", 0, "List the installed packs, or with --registry the published ones", p.list),
		p.changing("install [NAME[@VERSION] | ./DIR | FILE.tar.gz | oci://REF]...",
			"Install packs with their dependencies, or with no argument all that the lock file pins", p.in.Install),
		p.changing("update [NAME]...", "Move installed packs to their latest versions", p.in.Update),
		p.uninstallCommand(), p.seedCommand(), a.servePacksCommand())
	flags := cmd.PersistentFlags()
	flags.StringVar(&p.in.Registry, "registry", "", "the registry's `URL` (default: $R1_REGISTRY)")
	flags.BoolVar(&p.in.PlainHTTP, "plain-http", false, "use no TLS with an OCI registry")
	cmd.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		if a.serverURL != "" && a.env.Get("R1_REGISTRY") == "" && cmd.Name() != "serve" { // A server is a registry too.
			a.env = append(slices.Clip(a.env), "R1_REGISTRY="+a.serverURL)
		}
		p.in.Env, p.in.R1 = a.env, buildVersion()
	}
	return cmd
}

// isNo reports whether an error is a clear no about a pack or a skill.
func isNo(err error) bool {
	noes := []error{pack.ErrInvalid, pack.ErrNotFound, registry.ErrRolledBack, skill.ErrUnusable}
	is := func(no error) bool { return errors.Is(err, no) }
	return slices.ContainsFunc(noes, is) || errors.As(err, new(*registry.Refusal))
}

// packAction is a command's work on the pack that its first argument names.
type packAction func(ctx context.Context, found *pack.Pack, args []string) error

func (p *packApp) client() (*registry.Client, error) {
	return install.Registry(p.env, cmp.Or(p.in.Registry, p.env.Get("R1_REGISTRY")))
}

// withPack returns a command whose first argument is a pack's folder or archive.
func (p *packApp) withPack(use string, n int, short string, run packAction) *cobra.Command {
	return leaf(use, n, short, func(ctx context.Context, args []string) error {
		found, err := install.ReadPack(args[0])
		if err != nil {
			return err
		}
		p.warn(found.Notes()...)
		return run(ctx, found, args)
	})
}

func (p *packApp) init(_ context.Context, args []string) error {
	dir := folder.Disk(args[0], skill.Depth)
	files, err := pack.Starter(dir.Name())
	if err != nil {
		return err
	}
	if dir.Has(pack.MetaFile) {
		return fmt.Errorf("%s is a pack already", args[0])
	}
	existing := skill.Library{}
	existing.Add(dir, skill.Operator, "")
	if existing.Skills != nil {
		files = files[:1] // The skills that are there are the pack.
	}
	for _, f := range files {
		if err := f.Write(dir.Path(f.Name)); err != nil {
			return err
		}
	}
	const made = "Made %s. Put a folder in it for each skill, then run r1 skills pack sign %s --key FILE"
	return p.say(fmt.Sprintf(made, dir.Path(pack.MetaFile), args[0]))
}

func (p *packApp) signCommand() *cobra.Command {
	cmd := p.withPack("sign DIR", 1, "Sign every file of a pack", p.sign)
	cmd.Flags().StringVar(&p.keyFile, "key", "", "the private key's `file`, from r1 keys generate or cosign")
	return cmd
}

func (p *packApp) sign(ctx context.Context, found *pack.Pack, args []string) error {
	if info, err := os.Stat(args[0]); err != nil || !info.IsDir() || p.keyFile == "" {
		return errors.New("give the pack's folder, and a private key with --key FILE; r1 keys generate makes one")
	}
	pem, err := disk.ReadInput(p.keyFile)
	if err != nil {
		return err
	}
	if err := found.NoSecrets(); err != nil {
		return err
	}
	signer, err := pack.LoadSigner(pem, func() string { return p.password("Password for " + p.keyFile + ": ") })
	if err != nil {
		return fmt.Errorf("%s: %w", p.keyFile, err)
	}
	found, bundle, err := found.Sign(signer)
	if err != nil {
		return err
	}
	if err := disk.WriteMode(filepath.Join(args[0], pack.BundleFile), bundle, 0o644); err != nil {
		return err
	}
	if err := found.Check(ctx, prove.Constitution{}, nil); err != nil && len(found.Dependencies) == 0 {
		p.warn("no registry will take it yet: " + err.Error())
	}
	return p.tell(found.Pin(), "Signed %s %s", found.Pin(), found.Digest)
}

func (p *packApp) verifyCommand() *cobra.Command {
	const short = "Check a pack's signature against your publishers, and make the release checks"
	cmd := p.withPack("verify DIR|FILE", 1, short, p.verify)
	cmd.Flags().StringVar(&p.keyFile, "key", "", "trust only this public key's `file`")
	cmd.Flags().BoolVar(&p.in.AllowUnsigned, "allow-unsigned", false,
		"make the release checks of a pack that is not signed yet")
	return cmd
}

func (p *packApp) verify(ctx context.Context, found *pack.Pack, _ []string) error {
	if p.keyFile != "" {
		data, err := disk.ReadInput(p.keyFile)
		if err != nil {
			return err
		}
		p.in.Only = &pack.Publisher{Name: p.keyFile, PEM: string(data), Packs: []string{"*"}}
	}
	shelves, err := p.freshShelves(ctx)
	if err != nil {
		return err
	}
	if c, none := p.client(); none == nil {
		if err := c.Sync(ctx); err != nil {
			return err
		}
	}
	pin, err := p.in.Verify(ctx, found, shelves.Packs())
	if err != nil {
		return err
	}
	return p.tell(pin, "%s %s: %s, and passes the release checks", pin, pin.Digest, narrate.SignedBy(pin))
}

func (p *packApp) archiveCommand() *cobra.Command {
	cmd := leaf("archive DIR|NAME|oci://REF FILE", 2, "Write a pack as a tar.gz, to install offline", p.archive)
	cmd.Aliases = []string{"pull"}
	return cmd
}

func (p *packApp) archive(ctx context.Context, args []string) error {
	target := asPath(args[0])
	found, err := p.in.Fetch(ctx, target)
	if err == nil && install.IsPath(target) {
		err = found.NoSecrets()
	}
	if err != nil {
		return err
	}
	if err := os.WriteFile(args[1], found.Archive(), 0o644); err != nil {
		return err
	}
	return p.tell(found.Pin(), "Wrote %s to %s", found.Pin(), args[1])
}

// asPath takes a bare name for a file or a folder, if one of that name is here.
func asPath(target string) string {
	if _, err := os.Stat(target); err == nil && !install.IsPath(target) {
		return "./" + target
	}
	return target
}

func (p *packApp) publish(ctx context.Context, found *pack.Pack, _ []string) error {
	c, err := p.client()
	if err != nil {
		return err
	}
	if err := found.NoSecrets(); err != nil {
		return err
	}
	v, err := c.Publish(ctx, found)
	if err != nil {
		return err
	}
	return p.tell(v.Pack, "Published %s %s", v.Pack, v.Digest)
}

func (p *packApp) push(ctx context.Context, found *pack.Pack, args []string) error {
	shelves, err := p.freshShelves(ctx)
	if err != nil {
		return err
	}
	pin, err := p.in.Verify(ctx, found, shelves.Packs())
	if err != nil {
		return err
	}
	reference, err := registry.OCI{Reference: args[1], PlainHTTP: p.in.PlainHTTP}.Push(ctx, found)
	if err != nil {
		return err
	}
	return p.tell(pin, "Pushed %s", reference)
}

func (p *packApp) revokeCommand() *cobra.Command {
	var reason string
	const short = "Withdraw a version for good; installations stop loading it"
	cmd := command("revoke NAME@VERSION", 1, short)
	cmd.Flags().StringVar(&reason, "reason", "", "why, for those who have it")
	cmd.RunE = action(func(ctx context.Context, args []string) error {
		need, err := pack.ParseNeed(args[0])
		if err != nil {
			return err
		}
		if !need.Exact {
			return errors.New("name one version, as NAME@VERSION")
		}
		c, err := p.client()
		if err != nil {
			return err
		}
		v, err := c.Revoke(ctx, need.Name, need.Version, reason)
		if err != nil {
			return err
		}
		return p.tell(v.Pack, "Revoked %s", v.Pack)
	})
	return cmd
}
