package cli

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/sandbox/egress"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/services/host/server"
)

func (a *app) uiCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve the web console for this machine's missions",
		Long: "Serve the web console until Ctrl-C. Its link holds a token that is made for this run.\n" +
			"A mission that you resume there runs in the background, with this command's environment.",
		Args:    exactly(0),
		PreRunE: notEmpty("listen"),
		RunE:    a.withMissions(func(ctx context.Context, _ []string) error { return a.serveUI(ctx, address) }),
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:0", "the `address` to listen on; port 0 is any free one")
	return cmd
}

func (a *app) serveUI(ctx context.Context, address string) error {
	if a.serverURL != "" {
		link := strings.TrimRight(a.serverURL, "/") + "/"
		return a.sayLink(link, "The server has the console. Sign in with your token at")
	}
	listener, err := web.Listen(address, "", "")
	if err != nil {
		return err
	}
	if !egress.IsLoopback(listener.Addr().String()) {
		a.warn("the token and your code cross the network unencrypted; prefer an SSH tunnel")
	}
	ui := server.UI{
		Home:         a.home,
		Token:        rand.Text(),
		AroundOrders: a.operator.Unattended,
		Packs:        func() ([]registry.Version, error) { return a.installedPacks(ctx) },
	}
	if err := a.sayLink(listener.URL()+"/#token="+ui.Token, "Open"); err != nil {
		return err
	}
	return ui.Serve(ctx, listener)
}

func (a *app) sayLink(link, words string) error {
	return a.tell(struct {
		URL string `json:"url"`
	}{link}, "%s %s", words, link)
}

func (a *app) installedPacks(ctx context.Context) ([]registry.Version, error) {
	root := ""
	if repo, err := a.repository(ctx); err == nil {
		root = repo.Root
	}
	shelves, err := install.ListShelves(a.env, root, nil)
	all := []registry.Version{}
	for _, item := range shelves.Packs() {
		v := registry.Version{Release: pack.Release{Pack: item.Pin}}
		v.Name = item.Name
		if item.Err != nil {
			v.Description = "Not usable: " + item.Err.Error()
		} else {
			v.Description = item.Pack.Description
			for _, skill := range item.Pack.Skills() {
				v.Skills = append(v.Skills, skill.Name)
			}
		}
		all = append(all, v)
	}
	return all, err
}
