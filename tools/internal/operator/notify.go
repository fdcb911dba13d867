package operator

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
	"github.com/r1/r1/services/gateway/notify"
)

// A mission's own command for notices is kept in R1_HOME, and not in its log, since it may hold a secret.
func (o *Operator) noticePath(name string) string { return filepath.Join(o.stateDir, "notices", name) }

// CheckNotices finds a fault in the webhook's settings before anything is spent.
func (o *Operator) CheckNotices() error {
	_, err := notify.NewWebhook(o.Env.Get)
	return err
}

// KeepNotice saves a command, if there is one, for whichever process sees a mission end.
func (o *Operator) KeepNotice(id, command string) error {
	if command == "" {
		return nil
	}
	return disk.Write(o.noticePath(id), []byte(command))
}

// Notify tells of a mission's ending, unless another process has.
func (o *Operator) Notify(ctx context.Context, s *mission.State) {
	if s.Sealed == nil || !mission.ValidMissionID(s.ID) || !blob.WellFormed(s.Receipt) {
		return
	}
	own, _ := os.ReadFile(o.noticePath(s.ID)) // Most missions have none.
	command := cmp.Or(string(own), o.Env.Get("R1_NOTIFY"))
	hook, badHook := notify.NewWebhook(o.Env.Get)
	if nobodyListens := command == "" && hook == nil && badHook == nil; nobodyListens || !o.firstToTell(s) {
		return
	}
	ctx = o.Lingering(ctx)
	r, unread := o.Report(ctx, s)
	notice := notify.Of(r.Mission, s.Last)
	errs := []error{badHook, unread}
	if command != "" {
		errs = append(errs, notify.Run(ctx, command, o.Env, notice))
	}
	if hook != nil {
		errs = append(errs, hook.Send(ctx, s.Receipt, notice, 20*time.Second))
	}
	if err := errors.Join(errs...); err != nil {
		o.Warn(err.Error())
	}
}

func (o *Operator) firstToTell(s *mission.State) bool {
	path := o.noticePath(fmt.Sprintf("%s-%.8s", s.ID, s.Receipt.Hex()))
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // With nowhere to write, it is better to tell twice than never.
	mark, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	mark.Close()
	return !errors.Is(err, os.ErrExist)
}
