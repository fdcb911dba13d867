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
	list := &cobra.Command{Use: "list", Short: "List the tokens", Args: exactly(0), RunE: a.withMissions(func(ctx context.Context, _ []string) error {
		tokens, err := a.operator.Tokens.Tokens(ctx)
		if err != nil {
			return err
		}
		return a.showTokens(tokens)
	})}
	revoke := &cobra.Command{Use: "revoke ID|PERSON", Short: "End one token, or all of a person's, at once", Args: exactly(1)}
	revoke.RunE = a.withMissions(func(ctx context.Context, args []string) error {
		tokens, err := a.operator.Tokens.RevokeTokens(ctx, args[0])
		if err != nil {
			return err
		}
		return a.showTokens(tokens)
	})
	return group("token", "Issue and revoke a server's bearer tokens", a.issueCommand(), list, revoke, a.whoamiCommand())
}

func (a *app) issueCommand() *cobra.Command {
	var req contracts.TokenRequest
	var roles []string
	var life string
	cmd := &cobra.Command{
		Use: "issue PERSON", Aliases: []string{"create"}, Short: "Print a new token, this once", Args: exactly(1), PreRunE: notEmpty("expires"),
		Example: "  r1 token issue dev@example.com --project shop --role submit,approve --expires 90d",
	}
	cmd.Flags().StringSliceVar(&req.Projects, "project", nil, "`name` or glob of a project that it is for, or '*'; repeatable")
	cmd.Flags().StringSliceVar(&roles, "role", []string{string(contracts.MaySubmit)}, "read, submit, approve, publish or admin; repeatable")
	cmd.Flags().StringVar(&life, "expires", "", "how long it lasts, such as 12h or 90d (default: until it is revoked)")
	cmd.RunE = a.withMissions(func(ctx context.Context, args []string) error {
		req.Person = args[0]
		for _, role := range roles {
			req.Roles = append(req.Roles, contracts.Right(role))
		}
		if d, err := parseSpan(life); life != "" && (err != nil || d <= 0) {
			return fmt.Errorf("--expires %q: give a length of time, such as 12h or 90d", life)
		} else if life != "" {
			req.Expires = time.Now().Add(d).UTC().Truncate(time.Millisecond)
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

func (a *app) showTokens(tokens []contracts.Token) error {
	if a.json {
		return a.printJSON(tokens)
	}
	table := a.table()
	fmt.Fprintln(table, "ID\tPERSON\tROLES\tPROJECTS\tISSUED\tSTATE")
	for _, t := range tokens {
		state := "valid"
		switch {
		case t.RevokedBy != "":
			state = "revoked by " + t.RevokedBy
		case t.Expires.After(time.Now()):
			state += " until " + t.Expires.Local().Format("2006-01-02 15:04")
		case !t.Expires.IsZero():
			state = "expired"
		}
		cells := []string{t.ID, t.Person, describeRoles(t.Caller), strings.Join(t.Projects, " "), t.Issued.Local().Format(time.DateOnly), state}
		for i := range cells {
			cells[i] = text.Line(cells[i], 120)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

func (a *app) whoamiCommand() *cobra.Command {
	return &cobra.Command{Use: "whoami", Short: "Show who R1_TOKEN stands for on a server, and what it may still spend", Args: exactly(0), RunE: action(func(ctx context.Context, _ []string) error {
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
		rows := [][2]string{{"person", info.Caller.Person}, {"roles", describeRoles(info.Caller)}, {"projects", strings.Join(info.Caller.Projects, " ")}, {"model", info.DefaultModel}}
		for _, m := range info.Models {
			rows = append(rows, [2]string{"allowed", fmt.Sprintf("%s, at $%v in and $%v out per million tokens", m.Name, m.Price.Input, m.Price.Output)})
		}
		for _, s := range info.Spending {
			rows = append(rows, [2]string{"cap", fmt.Sprintf("%s: %s of %s this month", s.Of, text.Dollars(s.UsedUSD), text.Dollars(s.CapUSD))})
		}
		_, err = fmt.Fprint(a.stdout, formatRows(append(rows, [2]string{"server", "r1 " + info.Version})))
		return err
	})}
}
