package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/install"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/sandbox/egress"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/services/gateway/console"
	"github.com/r1/r1/services/host/server"
)

func (a *app) uiCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use: "ui", Short: "Serve the web console for this machine's missions", Args: exactly(0), PreRunE: notEmpty("listen"),
		Long: "Serve the web console until Ctrl-C. Its link holds a token that is made for this run.\nA mission that you resume there runs in the background, with this command's environment.",
		RunE: a.withSite(func(ctx context.Context, _ []string) error {
			if a.server != nil {
				return a.sayLink(strings.TrimRight(a.serverURL, "/")+"/", "The server has the console. Sign in with your token at")
			}
			listener, err := web.Listen(address, "", "")
			if err != nil {
				return err
			}
			ui := server.UI{Home: a.home, Token: rand.Text(), Version: buildVersion(), Machine: machine{a}, Packs: func() ([]registry.Version, error) { return a.installedPacks(ctx) }}
			if !egress.IsLoopback(listener.Addr().String()) {
				a.warn("the token and your code cross the network unencrypted; prefer an SSH tunnel")
			}
			if err := a.sayLink(listener.URL()+"/#token="+ui.Token, "Open"); err != nil {
				return err
			}
			return ui.Serve(ctx, listener)
		}),
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:0", "the `address` to listen on; port 0 is any free one")
	return cmd
}

func (a *app) sayLink(link, words string) error {
	if a.json {
		return a.printJSON(struct {
			URL string `json:"url"`
		}{link})
	}
	return a.say(words + " " + link)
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

// machine does for the console what the commands do after their orders.
type machine struct{ *app }

func (m machine) Attended(id string) bool { return m.home.Attended(id) }

func (m machine) Ready(s *mission.State) error { return m.home.Ready(s.Spec, s.Checkout) }

func (m machine) Carry(ctx context.Context, j *journal.Journal) error {
	s := j.State()
	switch {
	case m.Attended(s.ID):
		if s.Status() == contracts.Paused {
			m.awaitRelease(ctx, s.ID)
		}
	case s.Status() == contracts.Running:
		return m.handOver(ctx, j, s.Report().Isolation.Sandbox)
	case s.Sealed != nil:
		go m.notify(ctx, s)
		return m.deliver(ctx, s)
	}
	return nil
}

func (a *app) reportCommand() *cobra.Command {
	var path string
	cmd := a.missionCommand("report", "Write a mission, as the console shows it, to one HTML file", func(ctx context.Context, id string) error {
		trust, err := a.site.PublicKeys(ctx)
		if err != nil {
			return err
		}
		m, err := console.Open(a.site.Files(id), trust, func(saw func(journal.Entry, *mission.State)) (*journal.Journal, error) {
			return a.site.Read(ctx, id, saw)
		})
		if err != nil {
			return err
		}
		view := m.View(ctx, 0)
		if view.Mission.Status == contracts.Running && !a.attended(m.State()) {
			view.Mission.Status = contracts.Paused
		}
		page, err := m.Report(ctx, view)
		path = cmp.Or(path, "r1-"+id+".html")
		switch {
		case err != nil:
			return err
		case path == "-" && !a.json:
			_, err = a.stdout.Write(page)
			return err
		}
		if err := os.WriteFile(path, page, 0o644); err != nil {
			return err
		}
		if a.json {
			return a.printJSON(struct {
				Report string `json:"report"`
			}{path})
		}
		return a.say("Wrote " + path)
	})
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `file` to write, or - for standard output (default: r1-ID.html)")
	return cmd
}
