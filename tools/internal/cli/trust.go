package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/text"
)

func (a *app) generateCommand() *cobra.Command {
	cmd := leaf("generate PREFIX", 1, "Make a key pair for signing packs: PREFIX.key and PREFIX.pub", a.generateKey)
	cmd.Long = "Make a key pair as cosign does. The password comes from COSIGN_PASSWORD, or from the terminal."
	return cmd
}

func (a *app) generateKey(_ context.Context, args []string) error {
	keyFile, publicFile := args[0]+".key", args[0]+".pub"
	for _, name := range []string{keyFile, publicFile} {
		if _, err := os.Lstat(name); err == nil {
			return fmt.Errorf("%s exists, and a key is never written over; choose another prefix", name)
		}
	}
	password := a.password("Password for the new key: ")
	if password != a.password("The same again: ") {
		return errors.New("the two passwords differ")
	}
	if password == "" {
		a.warn("the key has no password, so whoever reads " + keyFile + " can sign as you")
	}
	private, public, err := pack.GenerateKey(password)
	if err != nil {
		return err
	}
	if err := disk.Create(keyFile, private); err != nil {
		return err
	}
	if err := os.WriteFile(publicFile, public, 0o644); err != nil {
		return err
	}
	return a.say("Keep " + keyFile + " to yourself. Whoever is to accept your packs runs r1 trust add NAME " + publicFile)
}

func (a *app) trustCommand() *cobra.Command {
	var globs []string
	add := leaf("add NAME FILE.pub", 2, "Accept the packs that a key signs",
		func(_ context.Context, args []string) error { return a.addPublisher(args[0], args[1], globs) })
	add.Flags().StringSliceVar(&globs, "packs", nil,
		"the names that it may publish, as `globs` such as acme-* (default: as before, or any)")
	return group("trust", "Say whose packs this installation accepts", add,
		leaf("list", 0, "List the publishers", a.listPublishers),
		leaf("remove NAME", 1, "Stop accepting a publisher's keys, or one key by its ID; its installed packs stop loading",
			a.removePublisher),
		leaf("forget URL", 1, "Forget a registry's log and key, after its operator has restored or re-keyed it",
			a.forgetRegistry))
}

func (a *app) removePublisher(_ context.Context, args []string) error {
	named := func(p pack.Publisher) bool { return p.Name == args[0] || keyID(p) == args[0] }
	err := install.EditPublishers(a.env, func(all []pack.Publisher) ([]pack.Publisher, error) {
		if !slices.ContainsFunc(all, named) {
			return nil, fmt.Errorf("R1_HOME trusts no publisher or key %q; see r1 trust list", args[0])
		}
		return slices.DeleteFunc(all, named), nil
	})
	if err != nil {
		return err
	}
	return a.say(args[0] + " is no longer trusted")
}

func (a *app) forgetRegistry(_ context.Context, args []string) error {
	url, err := registry.CleanURL(args[0])
	if err != nil {
		return err
	}
	if install.Registries(a.env).Forget(url) != nil {
		return fmt.Errorf("nothing is remembered of %s", url)
	}
	return a.say("The next log and key at " + url + " will be trusted. Revocations stay.")
}

func keyID(p pack.Publisher) string {
	key, _ := pack.ParseKey([]byte(p.PEM))
	return key.ID()
}

func (a *app) addPublisher(name, file string, globs []string) error {
	data, err := disk.ReadInput(file)
	if err != nil {
		return err
	}
	key, err := pack.ParseKey(data)
	switch bad := func(glob string) bool { _, err := path.Match(glob, ""); return err != nil }; {
	case err != nil:
		return fmt.Errorf("%s: %w", file, err)
	case name == "" || name != text.Line(name, 64):
		return errors.New("a publisher's name is one line of up to 64 bytes")
	case globs != nil && len(globs) == 0 || slices.ContainsFunc(globs, bad):
		return errors.New("--packs needs names or globs, such as acme-*")
	}
	was, before := []string{"*"}, ""
	if err := install.EditPublishers(a.env, func(all []pack.Publisher) ([]pack.Publisher, error) {
		same := func(p pack.Publisher) bool { return keyID(p) == key.ID() }
		if i := slices.IndexFunc(all, same); i >= 0 {
			was, before = all[i].Packs, "; before, it was "+strings.Join(all[i].Packs, ", ")
		}
		if globs == nil {
			globs = was
		}
		others := slices.DeleteFunc(all, same)
		return append(others, pack.Publisher{Name: name, PEM: key.PEM, Packs: globs}), nil
	}); err != nil {
		return err
	}
	return a.say(fmt.Sprintf("The key %s of %s may publish %s%s", key.ID(), name, strings.Join(globs, ", "), before))
}

func (a *app) listPublishers(context.Context, []string) error {
	trust, err := install.Trust(a.env)
	if err != nil {
		return err
	}
	return printRows(a, trust.Publishers, "PUBLISHER\tKEY\tPACKS", func(p pack.Publisher) []string {
		return []string{cell(p.Name), keyID(p), text.Line(strings.Join(p.Packs, ", "), 200)}
	})
}
