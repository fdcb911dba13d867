package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/services/gateway/notify"
)

// notices is how this machine tells of endings. A mission's own command is kept in R1_HOME, and not in its log, since
// it may hold a secret.
type notices struct{ command string }

func noticePath(env settings.Environ, name string) string {
	return filepath.Join(env.HomeDir(), "notices", name)
}

// expect takes a mission file's command unless a flag gave one, and finds a fault in the webhook before anything is
// spent.
func (n *notices) expect(env settings.Environ, command string) error {
	n.command = cmp.Or(n.command, command)
	_, err := notify.NewWebhook(env.Get)
	return err
}

// keep saves the command for whichever process sees the mission end.
func (n *notices) keep(env settings.Environ, id string) error {
	if n.command == "" {
		return nil
	}
	return disk.Write(noticePath(env, id), []byte(n.command))
}

// notify tells of a mission's ending, unless another process has.
func (a *app) notify(ctx context.Context, s *mission.State) {
	if s.Sealed == nil || !mission.ValidMissionID(s.ID) || !blob.WellFormed(s.Receipt) {
		return
	}
	own, _ := os.ReadFile(noticePath(a.env, s.ID)) // Most missions have none.
	command := cmp.Or(string(own), a.env.Get("R1_NOTIFY"))
	hook, err := notify.NewWebhook(a.env.Get)
	if command == "" && hook == nil && err == nil || !a.firstToTell(s) {
		return
	}
	ctx = a.lingering(ctx)
	r, unread := a.report(ctx, s)
	notice, errs := notify.Of(r.Mission, s.Last), []error{err, unread}
	if command != "" {
		errs = append(errs, notify.Run(ctx, command, a.env, notice))
	}
	if hook != nil {
		errs = append(errs, hook.Send(ctx, s.Receipt, notice, 20*time.Second))
	}
	if err := errors.Join(errs...); err != nil {
		a.warn(err.Error())
	}
}

func (a *app) firstToTell(s *mission.State) bool {
	path := noticePath(a.env, fmt.Sprintf("%s-%.8s", s.ID, s.Receipt.Hex()))
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // With nowhere to write, it is better to tell twice than never.
	mark, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	mark.Close()
	return !errors.Is(err, os.ErrExist)
}
