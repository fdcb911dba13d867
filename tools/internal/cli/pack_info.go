package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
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
	none := []string{}
	info := packInfo{Pack: item.Pin, Path: item.Folder.Dir, Skills: none, Capabilities: none, Dependencies: none}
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

func (p *packApp) describe(ctx context.Context, target string) (info packInfo, err error) {
	shelves, err := p.freshShelves(ctx)
	if err != nil {
		return info, err
	}
	if p.in.Registry == "" {
		for _, item := range shelves.Packs() {
			if item.Name == target {
				return infoOf(item), nil
			}
		}
		target = asPath(target)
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
			revoked := contracts.Pack{Name: need.Name, Version: cmp.Or(need.Version, detail.Version.Version)}
			return packInfo{Pack: revoked, Problem: err.Error(), Versions: detail.Versions}, nil
		}
	}
	found, err := p.in.Fetch(ctx, target)
	if err != nil {
		return info, err
	}
	trust, err := install.Trust(p.env)
	if err != nil {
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
	cmd := &cobra.Command{Use: "search [WORD]...", Short: "Find published packs by name, description or skill"}
	cmd.RunE = action(func(ctx context.Context, words []string) error {
		return p.search(ctx, strings.Join(words, " "), limit)
	})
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
	return printRows(p.app, found, "NAME\tVERSION\tPUBLISHER\tDESCRIPTION", func(v registry.Version) []string {
		return []string{cell(v.Name), cell(v.Version), cell(v.Publisher), text.Line(v.Description, 80)}
	})
}

func (i packInfo) state() string { return cmp.Or(i.Problem, narrate.SignedBy(i.Pack)) }

func (p *packApp) list(ctx context.Context, _ []string) error {
	if p.in.Registry != "" {
		return p.search(ctx, "", maxSearch)
	}
	shelves, err := p.freshShelves(ctx)
	if err != nil {
		return err
	}
	var all []packInfo
	for _, item := range shelves.Packs() {
		all = append(all, infoOf(item))
	}
	return printRows(p.app, all, "NAME\tVERSION\tSKILLS\tSTATE", func(i packInfo) []string {
		return []string{cell(i.Name), cell(i.Version), strconv.Itoa(len(i.Skills)), text.Line(i.state(), 300)}
	})
}

func (p *packApp) info(ctx context.Context, args []string) error {
	info, err := p.describe(ctx, args[0])
	if err != nil {
		return err
	}
	if p.json {
		return p.printJSON(info)
	}
	row := func(label, value string) {
		if value != "" {
			p.printf("%-8s %s\n", label, text.Line(value, 2000))
		}
	}
	row("pack", info.String())
	row("about", info.Description)
	row("digest", string(info.Digest))
	row("state", info.state())
	row("folder", info.Path)
	row("source", info.Source)
	row("skills", strings.Join(info.Skills, ", "))
	row("needs", strings.Join(info.Dependencies, ", "))
	for _, capability := range info.Capabilities {
		row("may use", capability)
	}
	for _, v := range info.Versions {
		row("version", strings.TrimSuffix(v.Version+", revoked: "+v.Revoked, ", revoked: "))
	}
	return nil
}
