package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/evidence/attest"
)

func (a *app) keysCommand() *cobra.Command {
	return group("keys", "Work with this installation's signing keys, and make keys for packs",
		a.exportKeysCommand(), a.rotateCommand(), a.generateCommand())
}

func (a *app) exportKeysCommand() *cobra.Command {
	var pem string
	cmd := command("export", 0, "Print the public keys, as a trust file for r1 receipt verify")
	cmd.Flags().StringVar(&pem, "pem", "", "print one key as PEM, for cosign: a `role` such as ledger, or a key's ID")
	cmd.RunE = a.withMissions(func(ctx context.Context, _ []string) error {
		trust, err := a.operator.Missions.Trust(ctx)
		if err != nil {
			return err
		}
		if pem == "" {
			return a.printJSON(trust)
		}
		for _, key := range trust.Keys { // The keys in use come first.
			if key.ID == pem || string(key.Role) == pem {
				return a.say(strings.TrimSpace(key.PEM))
			}
		}
		return fmt.Errorf("no key has the role or ID %q; receipts are signed by ledger", pem)
	})
	return cmd
}

func (a *app) rotateCommand() *cobra.Command {
	cmd := command("rotate [ROLE...]", anyNumber, "Replace the signing keys; old receipts still verify")
	cmd.RunE = a.withHome(func(ctx context.Context, args []string) error {
		var roles []contracts.Role
		for _, arg := range args {
			roles = append(roles, contracts.Role(arg))
		}
		keys, err := a.home.Rotate(ctx, roles)
		if err != nil {
			return err
		}
		const format = "New keys sign for %v. Give those who check receipts the output of r1 keys export."
		return a.say(fmt.Sprintf(format, slices.Sorted(maps.Keys(keys))))
	})
	return cmd
}

func trustFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "trust", "", "`file` of public keys, from r1 keys export")
}

func readTrust(path string) (attest.Trust, error) {
	if path == "" {
		return attest.Trust{}, errors.New("say whose keys to trust with --trust FILE; r1 keys export prints such a file")
	}
	data, err := disk.ReadInput(path)
	if err != nil {
		return attest.Trust{}, fmt.Errorf("cannot read the trust file: %w", err)
	}
	trust, err := attest.ParseTrust(data)
	if err != nil {
		return trust, fmt.Errorf("%s: %w", path, err)
	}
	return trust, nil
}
