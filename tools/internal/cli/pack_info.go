package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/narrate"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/text"
)

type packInfo struct {
	contracts.Pack
	Description string `json:"description"`
	Path        string `json:"path,omitempty"`
	Source      string `json:"source,omitempty"`
	// Problem says why it would not load.
	Problem      string         `json:"problem,omitempty"`
	Skills       []string       `json:"skills"`
	Capabilities []string       `json:"capabilities"`
	Dependencies []string       `json:"dependencies"`
	Versions     []pack.Release `json:"versions,omitempty"`
}

func infoOf(item install.Item) packInfo {
	info := packInfo{Pack: item.Pin, Path: item.Folder.Dir, Skills: []string{}, Capabilities: []string{}, Dependencies: []string{}}
	info.Name = item.Name
	if item.Err != nil {
		info.Problem = item.Err.Error()
	}
	if item.Locked != nil {
		info.Source = item.Locked.Source
	}
	if p := item.Pack; p != nil {
		info.Description, info.Capabilities = p.Description, append(info.Capabilities, p.Widens(nil)...)
		for _, s := range p.Skills() {
			info.Skills = append(info.Skills, s.Name)
		}
		for _, need := range p.Dependencies {
			info.Dependencies = append(info.Dependencies, need.String())
		}
	}
	return info
}

func (p *packApp) listCommand() *cobra.Command {
	return &cobra.Command{Use: "list", Short: "List the installed packs, or with --registry the published ones", Args: exactly(0), RunE: action(func(ctx context.Context, _ []string) error {
		if p.in.Registry != "" {
			return p.search(ctx, "", maxSearch)
		}
		items, err := p.installed(ctx)
		all := []packInfo{}
		for _, item := range items {
			all = append(all, infoOf(item))
		}
		if err != nil {
			return err
		}
		if p.json {
			return p.printJSON(all)
		}
		table := p.table()
		fmt.Fprintln(table, "NAME\tVERSION\tSKILLS\tSTATE")
		for _, i := range all {
			fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", text.Line(i.Name, 64), text.Line(i.Version, 64), len(i.Skills), text.Line(cmp.Or(i.Problem, narrate.SignedBy(i.Pack)), 300))
		}
		return table.Flush()
	})}
}

func (p *packApp) infoCommand() *cobra.Command {
	return &cobra.Command{Use: "info NAME[@VERSION]|DIR|FILE|oci://REF", Short: "Show a pack's publisher, skills and capabilities, without installing it", Args: exactly(1), RunE: action(func(ctx context.Context, args []string) error {
		info, err := p.describe(ctx, args[0])
		if err != nil {
			return err
		}
		if p.json {
			return p.printJSON(info)
		}
		rows := [][2]string{
			{"pack", info.String()}, {"about", info.Description}, {"digest", string(info.Digest)}, {"state", cmp.Or(info.Problem, narrate.SignedBy(info.Pack))},
			{"folder", info.Path}, {"source", info.Source}, {"skills", strings.Join(info.Skills, ", ")}, {"needs", strings.Join(info.Dependencies, ", ")},
		}
		for _, capability := range info.Capabilities {
			rows = append(rows, [2]string{"may use", capability})
		}
		for _, v := range info.Versions {
			rows = append(rows, [2]string{"version", strings.TrimSuffix(v.Version+", revoked: "+v.Revoked, ", revoked: ")})
		}
		for _, row := range slices.DeleteFunc(rows, func(row [2]string) bool { return row[1] == "" }) {
			fmt.Fprintf(p.stdout, "%-8s %s\n", row[0], text.Line(row[1], 2000))
		}
		return nil
	})}
}

func (p *packApp) describe(ctx context.Context, target string) (info packInfo, err error) {
	items, err := p.installed(ctx)
	if err != nil {
		return info, err
	}
	if i := slices.IndexFunc(items, func(item install.Item) bool { return item.Name == target }); i >= 0 && p.in.Registry == "" {
		return infoOf(items[i]), nil
	}
	if _, err := os.Stat(target); err == nil && !install.IsPath(target) && p.in.Registry == "" {
		target = "./" + target
	}
	var detail registry.Detail
	if need, notName := pack.ParseNeed(target); notName == nil && !install.IsPath(target) {
		c, err := p.client()
		if err == nil {
			detail, err = c.Detail(ctx, need.Name)
		}
		if err != nil {
			return info, err
		}
		if _, err := pack.Choose(detail.Versions, need); errors.Is(err, pack.ErrInvalid) {
			return packInfo{Pack: contracts.Pack{Name: need.Name, Version: cmp.Or(need.Version, detail.Version.Version)}, Problem: err.Error(), Versions: detail.Versions}, nil
		}
	}
	found, err := p.in.Fetch(ctx, target)
	trust, unreadable := install.Trust(p.env)
	if err = cmp.Or(err, unreadable); err != nil {
		return info, err
	}
	item := install.Item{Name: found.Name, Pack: found}
	item.Pin, item.Err = trust.Verify(found)
	info = infoOf(item)
	info.Versions = detail.Versions
	return info, nil
}

const maxSearch = 100_000

func (p *packApp) searchCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{Use: "search [WORD]...", Short: "Find published packs by name, description or skill", RunE: action(func(ctx context.Context, words []string) error {
		return p.search(ctx, strings.Join(words, " "), limit)
	})}
	cmd.Flags().IntVar(&limit, "limit", 50, "most packs to show")
	return cmd
}

func (p *packApp) search(ctx context.Context, query string, limit int) error {
	c, err := p.client()
	found, page := []registry.Version{}, registry.Page{}
	for err == nil {
		page, err = c.Search(ctx, query, page.Next, limit-len(found))
		found = append(found, page.Packs...)
		if page.Next == "" || len(page.Packs) == 0 || len(found) >= limit {
			break
		}
	}
	if err != nil {
		return err
	}
	if len(found) < page.Total {
		p.warn(fmt.Sprintf("%d more match; raise --limit", page.Total-len(found)))
	}
	if p.json {
		return p.printJSON(found)
	}
	table := p.table()
	fmt.Fprintln(table, "NAME\tVERSION\tPUBLISHER\tDESCRIPTION")
	for _, v := range found {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", text.Line(v.Name, 64), text.Line(v.Version, 64), text.Line(v.Publisher, 64), text.Line(v.Description, 80))
	}
	return table.Flush()
}
