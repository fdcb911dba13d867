package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/text"
)

func (a *app) tokenCommand() *cobra.Command {
	list := command("list", 0, "List the tokens")
	list.RunE = a.withMissions(func(ctx context.Context, _ []string) error {
		return a.showTokens(a.operator.Tokens.Tokens(ctx))
	})
	revoke := command("revoke ID|PERSON", 1, "End one token, or all of a person's, at once")
	revoke.RunE = a.withMissions(func(ctx context.Context, args []string) error {
		return a.showTokens(a.operator.Tokens.RevokeTokens(ctx, args[0]))
	})
	whoami := leaf("whoami", 0, "Show who R1_TOKEN stands for on a server, and what it may still spend", a.whoami)
	return group("token", "Issue and revoke a server's bearer tokens", a.issueCommand(), list, revoke, whoami)
}

func (a *app) issueCommand() *cobra.Command {
	var req contracts.TokenRequest
	var roles []string
	var life string
	cmd := command("issue PERSON", 1, "Print a new token, this once")
	cmd.Aliases = []string{"create"}
	cmd.Example = "  r1 token issue dev@example.com --project shop --role submit,approve --expires 90d"
	cmd.PreRunE = notEmpty("expires")
	flags := cmd.Flags()
	flags.StringSliceVar(&req.Projects, "project", nil, "`name` or glob of a project that it is for, or '*'; repeatable")
	flags.StringSliceVar(&roles, "role", []string{string(contracts.MaySubmit)},
		"read, submit, approve, publish or admin; repeatable")
	cmd.Flags().StringVar(&life, "expires", "", "how long it lasts, such as 12h or 90d (default: until it is revoked)")
	cmd.RunE = a.withMissions(func(ctx context.Context, args []string) error {
		req.Person = args[0]
		for _, role := range roles {
			req.Roles = append(req.Roles, contracts.Right(role))
		}
		if life != "" {
			span, err := parseSpan(life)
			if err != nil || span <= 0 {
				return fmt.Errorf("--expires %q: give a length of time, such as 12h or 90d", life)
			}
			req.Expires = time.Now().Add(span).UTC().Truncate(time.Millisecond)
		}
		token, err := a.operator.Tokens.IssueToken(ctx, req)
		a.printed = err == nil
		if err != nil {
			return err
		}
		if a.json {
			return json.NewEncoder(a.stdout).Encode(token) // This alone is not masked.
		}
		fmt.Fprintf(a.stderr, "Token %s is for %s, who sets R1_TOKEN to it. It is not shown again.\n", token.ID, token.Person)
		_, err = fmt.Fprintln(a.stdout, text.Plain(token.Secret))
		return err
	})
	return cmd
}

func describeRoles(c contracts.Caller) string { return strings.Trim(fmt.Sprint(c.Roles), "[]") }

func (a *app) showTokens(tokens []contracts.Token, err error) error {
	if err != nil {
		return err
	}
	return printRows(a, tokens, "ID\tPERSON\tROLES\tPROJECTS\tISSUED\tSTATE", func(t contracts.Token) []string {
		state := "valid"
		switch {
		case t.RevokedBy != "":
			state = "revoked by " + t.RevokedBy
		case t.Expires.After(time.Now()):
			state += " until " + t.Expires.Local().Format(minuteLayout)
		case !t.Expires.IsZero():
			state = "expired"
		}
		issued := t.Issued.Local().Format(time.DateOnly)
		cells := []string{t.ID, t.Person, describeRoles(t.Caller), strings.Join(t.Projects, " "), issued, state}
		for i := range cells {
			cells[i] = text.Line(cells[i], 120)
		}
		return cells
	})
}

func (a *app) whoami(ctx context.Context, _ []string) error {
	if a.serverURL == "" {
		return errors.New("say which server with --server URL, or R1_SERVER")
	}
	if err := a.connect(ctx); err != nil {
		return err
	}
	info, err := a.operator.Missions.Info(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(info)
	}
	row := func(label, value string) { a.printf("%s", formatRows([][2]string{{label, value}})) }
	row("person", info.Caller.Person)
	row("roles", describeRoles(info.Caller))
	row("projects", strings.Join(info.Caller.Projects, " "))
	row("model", info.DefaultModel)
	for _, m := range info.Models {
		row("allowed", fmt.Sprintf("%s, at $%v in and $%v out per million tokens", m.Name, m.Price.Input, m.Price.Output))
	}
	for _, s := range info.Spending {
		row("cap", fmt.Sprintf("%s: %s of %s this month", s.Of, text.Dollars(s.UsedUSD), text.Dollars(s.CapUSD)))
	}
	row("server", "r1 "+info.Version)
	return nil
}
