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
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/canonical"
	"github.com/r1/r1/libs/git"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/gateway/compose"
)

// Limits on a submission, beside those in the policy.
const (
	maxSubmission = 96 << 20
	maxDownload   = 8 << 30
	submitLimit   = 15 * time.Minute
	// A submission is large if its upload is over this size, or if it names a URL, which may bring any amount.
	smallUpload = 16 << 20
)

// intake bounds the memory and the disk that submissions take. The chart's limits for the gateway follow from it.
type intake struct {
	rate    *access.Limiter
	uploads *web.Uploads
	// small and large count the repositories that are being unpacked, so that large ones never hold up small ones.
	small, large *semaphore.Weighted
}

func newIntake(p Policy) *intake {
	const format = "the bundle is over the limit of %d MiB; " +
		"give a URL, or have limits.bundle_mib raised in the server's policy"
	return &intake{
		rate: &access.Limiter{What: "submissions", PerMinute: p.Limits.Submissions},
		uploads: &web.Uploads{
			Limit:    int64(p.Limits.BundleMiB)<<20 + maxSubmission,
			TooLarge: web.Errorf(http.StatusRequestEntityTooLarge, format, p.Limits.BundleMiB),
			Patience: web.StallLimit,
		},
		small: semaphore.NewWeighted(4),
		large: semaphore.NewWeighted(2),
	}
}

// enter waits for a turn to unpack a repository. Leave may be called more than once.
func (in *intake) enter(ctx context.Context, large bool) (leave func(), err error) {
	turns := in.small
	if large {
		turns = in.large
	}
	if turns.Acquire(ctx, 1) != nil {
		return nil, web.Errorf(http.StatusServiceUnavailable, "the server is busy with other repositories; try again")
	}
	return sync.OnceFunc(func() { turns.Release(1) }), nil
}

func (a *API) submit(w http.ResponseWriter, r *http.Request) error {
	caller := access.CallerOf(r)
	if err := a.intake.rate.Take(caller); err != nil {
		return err
	}
	dir, release, err := a.g.Files.Scratch()
	if err != nil {
		return err
	}
	defer release()
	body, err := a.intake.uploads.Receive(w, r, access.Fold(caller.Person), dir)
	if err != nil {
		return err
	}
	defer body.Close()
	r.Body = body

	ctx, cancel := context.WithTimeout(r.Context(), submitLimit)
	defer cancel()
	leave, err := a.intake.enter(ctx, body.Size() > smallUpload)
	if err != nil {
		return err
	}
	defer leave()
	sent := &upload{dir: dir, env: a.g.Files.Env}
	req, err := a.readSubmission(r, sent)
	if err != nil {
		return err
	}
	if req.Source.URL != "" {
		leave()
		leaveLarge, err := a.intake.enter(ctx, true)
		if err != nil {
			return err
		}
		defer leaveLarge()
	}

	m, created, err := a.session(r).submit(ctx, req, sent.unpack)
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/missions/"+m.Mission)
	if created {
		return web.JSON(w, http.StatusCreated, m)
	}
	return web.JSON(w, http.StatusOK, m)
}

// readSubmission reads JSON, or a form with JSON and a bundle.
func (a *API) readSubmission(r *http.Request, sent *upload) (req compose.Request, err error) {
	req.Key = r.Header.Get("Idempotency-Key")
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		err = a.readForm(r, &req.Submission, sent)
	} else {
		err = web.Decode(r.Body, maxSubmission, &req.Submission)
	}
	source := &req.Source
	if source.URL != "" {
		source.Name = strings.TrimSuffix(path.Base(source.URL), ".git")
		source.Remote = git.Place(source.URL)
	}
	source.Name = cmp.Or(source.Name, req.Project, "repository")
	return req, err
}

func (a *API) readForm(r *http.Request, into *contracts.Submission, sent *upload) error {
	form, err := r.MultipartReader()
	if err != nil {
		return badRequest("cannot read the form: %w", err)
	}
	seen := map[string]bool{}
	for {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return badRequest("cannot read the form: %w", err)
		}
		switch name := part.FormName(); {
		case name == "mission" && !seen[name]:
			err = web.Decode(part, maxSubmission, into)
		case name == "bundle" && !seen[name]:
			err = sent.saveBundle(part, int64(a.g.Policy.Limits.BundleMiB)<<20, a.intake.uploads.TooLarge)
		default:
			err = badRequest("a submission has one part named mission, and one named bundle")
		}
		if err != nil {
			return err
		}
		seen[part.FormName()] = true
	}
}

// upload is the scratch folder in which a submission's repository is unpacked.
type upload struct {
	dir string
	env []string
	// bundle is the path of the bundle, if one came.
	bundle string
}

func (u *upload) saveBundle(content io.Reader, limit int64, tooLarge error) error {
	u.bundle = filepath.Join(u.dir, "bundle")
	file, err := os.Create(u.bundle)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(content, limit+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return badRequest("cannot read the form: %w", err)
	}
	if size > limit {
		return tooLarge
	}
	return nil
}

// unpack is an unpacker. It puts commits in the place of the names in the request's source.
func (u *upload) unpack(ctx context.Context, req *compose.Request) (contracts.Digest, error) {
	asked, err := canonical.Marshal(req.Submission)
	if err != nil {
		return "", err
	}
	source := &req.Source
	source.Base = cmp.Or(source.Base, "HEAD")
	received, err := u.receive(ctx, *source)
	if err != nil {
		return "", unfit(err)
	}
	req.Repo = received.Repository

	// A bundle's commit of uncommitted files is new each time, so its trees identify it. A URL's branch may move
	// between two tries, so only its name does.
	var trees []string
	for _, name := range []*string{&source.Base, &source.Change} {
		if *name == "" {
			continue
		}
		commit, err := received.Commit(ctx, *name)
		if err != nil {
			return "", unfit(err)
		}
		*name = commit.Commit
		if u.bundle != "" {
			trees = append(trees, commit.Tree)
		}
	}
	return contracts.DigestOf(fmt.Append(asked, trees)), nil
}

func (u *upload) receive(ctx context.Context, source contracts.Source) (*git.Received, error) {
	if (u.bundle == "") == (source.URL == "") {
		return nil, badRequest("give either source.url, or a git bundle as the part bundle of a multipart form")
	}
	dir := filepath.Join(u.dir, "repository")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	if source.URL != "" {
		names := []string{source.Base}
		if source.Change != "" {
			names = append(names, source.Change)
		}
		return git.Fetch(ctx, dir, u.env, source.URL, names, maxDownload)
	}
	bundle, err := os.Open(u.bundle)
	if err != nil {
		return nil, err
	}
	defer bundle.Close()
	return git.Unbundle(ctx, dir, bundle)
}

func unfit(err error) error {
	if errors.Is(err, git.ErrUnfit) {
		return unprocessable(err)
	}
	return err
}
