package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/canonical"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/telemetry"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

// Limits on a submission, beside those in the policy.
const (
	maxSubmission = 96 << 20
	maxDownload   = 8 << 30
	maxKey        = 200
	// maxTerms leaves room in an event for its signatures.
	maxTerms    = 900 << 10
	submitLimit = 15 * time.Minute
)

func (g *Gateway) submit(w http.ResponseWriter, r *http.Request) (err error) {
	caller, key, id := access.CallerOf(r), r.Header.Get("Idempotency-Key"), journal.RandomID(6)
	if len(key) > maxKey {
		return web.Errorf(http.StatusBadRequest, "Idempotency-Key is over the limit of %d bytes", maxKey)
	}
	if key != "" {
		id = contracts.DigestOf([]byte(strings.ToLower(caller.Person) + "\n" + key)).Hex()[:len(id)]
	}
	if err := g.submissions.Take(caller); err != nil {
		return err
	}
	ctx, span := telemetry.Start(telemetry.In(r.Context(), id, ""), "mission.submitted")
	defer func() { telemetry.End(span, err) }()
	dir, release, err := g.Files.Scratch()
	if err != nil {
		return err
	}
	defer release()
	body, err := g.uploads.Receive(w, r, access.Fold(caller.Person), dir)
	if err != nil {
		return err
	}
	defer body.Close()
	r.Body = body

	ctx, cancel := context.WithTimeout(ctx, submitLimit)
	defer cancel()
	room, err := g.intake.admit(ctx, caller.Person)
	defer room.release()
	if err != nil {
		return err
	}
	s, bundle, err := g.receive(ctx, r, room, filepath.Join(dir, "bundle"))
	defer bundle.Close()
	if err = cmp.Or(room.refusal, err); err != nil {
		return err
	}
	repository := filepath.Join(dir, "repository")
	answer, created, err := g.start(ctx, id, caller, s, source{bundle, repository, smallDownload})
	if errors.Is(err, git.ErrLargeDownload) { // It waits for its turn, and starts again.
		err = cmp.Or(os.RemoveAll(repository), room.grow(ctx))
		if err == nil {
			answer, created, err = g.start(ctx, id, caller, s, source{bundle, repository, maxDownload})
		}
	}
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/missions/"+id)
	if created {
		return web.JSON(w, http.StatusCreated, answer)
	}
	return web.JSON(w, http.StatusOK, answer)
}

// bundleLimit returns the size of the largest bundle, and the answer to one that is larger.
func (p Policy) bundleLimit() (size int64, tooLarge error) {
	const format = "the bundle is over the limit of %d MiB; " +
		"give a URL, or have limits.bundle_mib raised in the server's policy"
	return int64(p.Limits.BundleMiB) << 20, web.Errorf(http.StatusRequestEntityTooLarge, format, p.Limits.BundleMiB)
}

// receive reads a submission, and spools its bundle if it has one.
func (g *Gateway) receive(ctx context.Context, r *http.Request, room *berth, spool string) (s contracts.Submission, bundle *os.File, err error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "multipart/form-data" {
		return s, nil, web.Decode(room.meter(ctx, r.Body, smallJSON), maxSubmission, &s)
	}
	limit, tooLarge := g.Policy.bundleLimit()
	form, err := r.MultipartReader()
	for seen := map[string]bool{}; err == nil; {
		part, broken := form.NextPart()
		if err = broken; err != nil {
			break
		}
		switch name := part.FormName(); {
		case seen[name] || name != "mission" && name != "bundle":
			return s, nil, web.Errorf(http.StatusBadRequest, "a submission has one part named mission, and one named bundle")
		case name == "mission":
			if err := web.Decode(room.meter(ctx, part, smallJSON), maxSubmission, &s); err != nil {
				return s, nil, err
			}
		default:
			var size int64
			size, err = save(spool, io.LimitReader(room.meter(ctx, part, smallBundle), limit+1))
			if size > limit {
				return s, nil, tooLarge
			}
		}
		seen[part.FormName()] = true
	}
	if !errors.Is(err, io.EOF) {
		return s, nil, web.Errorf(http.StatusBadRequest, "cannot read the form: %w", err)
	}
	bundle, _ = os.Open(spool) // There may be none.
	return s, bundle, nil
}

func save(path string, content io.Reader) (int64, error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, content)
	return size, errors.Join(err, file.Close())
}

// project returns the project that a submission belongs to, if the caller may submit there.
func project(c contracts.Caller, s contracts.Submission) (string, error) {
	name := s.Project
	if name == "" && len(c.Projects) == 1 && access.CheckProject(c.Projects[0]) == nil {
		name = c.Projects[0]
	}
	name = cmp.Or(name, strings.Join(strings.Fields(s.Source.Name), "-"))
	if err := access.CheckProject(name); err != nil {
		return "", web.Errorf(http.StatusBadRequest, "%w; choose one with --project", err)
	}
	if !access.Sees(c, name) {
		return "", web.Errorf(http.StatusForbidden, "the token of %s is for the projects %v, and not %s; choose one with --project", c.Person, c.Projects, name)
	}
	return name, nil
}

// source is how an order gets its repository.
type source struct {
	// bundle is nil for a URL, from which up to download bytes may come.
	bundle   *os.File
	dir      string
	download int64
}

// start submits a mission, unless the one with this ID is there already.
func (g *Gateway) start(ctx context.Context, id string, caller contracts.Caller, s contracts.Submission, from source) (_ contracts.Mission, created bool, err error) {
	if s.Source.URL != "" {
		s.Source.Name, s.Source.Remote = strings.TrimSuffix(path.Base(s.Source.URL), ".git"), git.Place(s.Source.URL)
	}
	s.Source.Name = cmp.Or(s.Source.Name, s.Project, "repository")
	order := Order{Submission: s, By: caller.Person}
	order.Project, err = project(caller, s)
	if err == nil {
		err = g.Policy.admit(&order)
	}
	if err == nil {
		err = g.composing.enter(ctx)
	}
	if err != nil {
		return contracts.Mission{}, false, err
	}
	defer g.composing.leave()
	request, err := g.unpack(ctx, &order, from)
	var log *missionLog
	if err == nil {
		log, err = g.read(ctx, id)
	}
	if err != nil {
		return contracts.Mission{}, false, err
	}
	var warnings []string
	if log.State().Seq == 0 {
		warnings, err = g.create(ctx, log.Journal, order, request)
		created = err == nil
	}
	switch state := log.State(); {
	case state.Seq == 0 || err != nil && !errors.As(err, new(journal.Refusal)): // A refusal may mean that another replica was first.
		return contracts.Mission{}, false, err
	case state.Request != request:
		return contracts.Mission{}, false, web.Errorf(http.StatusConflict, "that idempotency key started mission %s, which asked for something else; use a new key", id)
	}
	answer := g.report(log.State())
	answer.Warnings = warnings
	return answer, created, nil
}

// unpack gives an order its repository and commits, and returns what identifies the request.
func (g *Gateway) unpack(ctx context.Context, o *Order, from source) (request contracts.Digest, err error) {
	bundle, dir := from.bundle, from.dir
	same, names := o.Submission, []*string{&o.Source.Base}
	o.Source.Base = cmp.Or(o.Source.Base, "HEAD")
	if o.Source.Change != "" {
		names = append(names, &o.Source.Change)
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	var received *git.Received
	switch {
	case (bundle == nil) == (o.Source.URL == ""):
		return "", web.Errorf(http.StatusBadRequest, "give either source.url, or a git bundle as the part bundle of a multipart form")
	case bundle != nil:
		received, err = git.Unbundle(ctx, dir, bundle)
	case o.Source.Change != "":
		received, err = git.Fetch(ctx, dir, g.Files.Env, o.Source.URL, []string{o.Source.Base, o.Source.Change}, from.download)
	default:
		received, err = git.Fetch(ctx, dir, g.Files.Env, o.Source.URL, []string{o.Source.Base}, from.download)
	}
	var trees []string // A bundle's commit of uncommitted files is new each time, and a URL's branch may move between two tries.
	for _, name := range names {
		var commit contracts.Snapshot
		if err == nil {
			commit, err = received.Commit(ctx, *name)
			*name, o.Repo = commit.Commit, received.Repository
		}
		if bundle != nil {
			trees = append(trees, commit.Tree)
		}
	}
	if errors.Is(err, git.ErrUnfit) {
		return "", web.Error{Status: http.StatusUnprocessableEntity, Err: err}
	}
	asked, unencodable := canonical.Marshal(same)
	return contracts.DigestOf(fmt.Append(asked, trees)), cmp.Or(err, unencodable)
}

func (g *Gateway) create(ctx context.Context, j *journal.Journal, o Order, request contracts.Digest) ([]string, error) {
	if err := g.allowsAnother(ctx, o.By); err != nil {
		return nil, err
	}
	m, warnings, err := g.Compose(ctx, o)
	if errors.Is(err, bus.ErrUnreachable) || errors.Is(err, blob.ErrUnreachable) {
		return nil, err
	}
	if err != nil {
		return nil, web.Error{Status: http.StatusUnprocessableEntity, Err: err}
	}
	notes, err := g.Policy.tighten(&m.Spec, o.Submission)
	if err != nil {
		return nil, err
	}
	m.Request, warnings = request, append(warnings, notes...)
	if terms, _ := canonical.Marshal(m); len(terms) > maxTerms {
		return nil, web.Errorf(http.StatusRequestEntityTooLarge, "the mission's checks and tasks are over the limit of %d KiB; move them into scripts, or split it", maxTerms>>10)
	}
	granted, err := g.hold(ctx, contracts.FundsHeld{By: o.By, Project: o.Project, Mission: j.ID(), USD: m.Spec.Budget.USD}, o.Budget.USD == nil)
	if err != nil {
		return nil, err
	}
	if granted < m.Spec.Budget.USD {
		m.Spec.Budget.USD, warnings = granted, append(warnings, fmt.Sprintf("the budget is $%.2f, which is all that is left under this month's spending caps", granted))
	}
	return warnings, j.Order(context.WithoutCancel(ctx), g.Signer, m)
}
