package packregistry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

// Routes adds the service's routes.
func (s *Service) Routes(r chi.Router) {
	read, write := r.With(s.Guard.Require(access.Anyone)), r.With(s.Guard.Require(contracts.MayPublish))
	if s.AnonymousRead {
		read = r
	}
	read.Get("/v1/log", handle(web.Answer(s.getLog)))
	read.Get("/v1/packs", handle(web.Answer(s.getPacks)))
	read.Get("/v1/packs/{name}", handle(web.Answer(s.getPack)))
	read.Get("/v1/packs/{name}/{version}", handle(web.Answer(func(r *http.Request) (registry.Version, error) {
		return s.version(r.Context(), chi.URLParam(r, "name"), chi.URLParam(r, "version"))
	})))
	read.Get("/v1/packs/{name}/archive.tar.gz", handle(s.getArchive))
	read.Get("/v1/packs/{name}/{version}/archive.tar.gz", handle(s.getArchive))
	write.Post("/v1/packs", handle(s.postPack))
	write.Post("/v1/packs/{name}/{version}/revoke", handle(web.Answer(s.postRevoke)))
}

// handle gives the errors about packs their statuses.
func handle(h web.Handler) http.HandlerFunc {
	return web.Handler(func(w http.ResponseWriter, r *http.Request) error {
		err := h(w, r)
		for kind, status := range statuses {
			if errors.Is(err, kind) && !errors.As(err, &web.Error{}) {
				err = web.Error{Status: status, Err: err}
			}
		}
		return err
	}).ServeHTTP
}

func (s *Service) getLog(r *http.Request) (page registry.LogPage, err error) {
	start, err := web.Number(r, "start", 0, 0)
	if err == nil {
		err = s.read(r.Context(), func(x *index) error { page = x.log(start); return nil })
	}
	page.Keys = s.LogKeys
	return page, err
}

// Limits on a search.
const (
	defaultPage, maxPage = 50, 500
	maxQuery             = 200
)

func (s *Service) getPacks(r *http.Request) (page registry.Page, err error) {
	query := r.URL.Query()
	limit, err := web.Number(r, "limit", defaultPage, 1)
	if len(query.Get("q")) > maxQuery {
		err = web.Errorf(http.StatusBadRequest, "q is over the limit of %d bytes", maxQuery)
	}
	if err == nil {
		err = s.read(r.Context(), func(x *index) error {
			page = x.find(query.Get("q"), query.Get("after"), min(limit, maxPage))
			return nil
		})
	}
	return page, err
}

func (s *Service) getPack(r *http.Request) (d registry.Detail, err error) {
	err = s.read(r.Context(), func(x *index) error {
		l := x.listing(chi.URLParam(r, "name"))
		if len(l.versions) == 0 {
			return fmt.Errorf("%.80s %w", l.name, pack.ErrNotFound)
		}
		d = registry.Detail{Version: brief(cmp.Or(l.latest, l.versions[0])), Versions: l.releases()}
		return nil
	})
	return d, err
}

func (s *Service) getArchive(w http.ResponseWriter, r *http.Request) error {
	version := chi.URLParam(r, "version")
	release, err := s.choose(r.Context(), pack.Need{Name: chi.URLParam(r, "name"), Version: version, Exact: version != ""})
	if errors.Is(err, pack.ErrInvalid) {
		return web.Error{Status: http.StatusGone, Err: err}
	}
	if err != nil {
		return err
	}
	return web.Send(w, "application/gzip", func(out io.Writer) error {
		return s.Archives.Copy(r.Context(), out, release.Archive)
	})
}

// Limits on the time of a publication.
const checkLimit = 5 * time.Minute

func newUploads() *web.Uploads {
	tooLarge := web.Errorf(http.StatusRequestEntityTooLarge,
		"the archive is over the limit of %d MiB", pack.MaxArchive>>20)
	return &web.Uploads{Limit: pack.MaxArchive, TooLarge: tooLarge, Patience: web.StallLimit}
}

func (s *Service) postPack(w http.ResponseWriter, r *http.Request) error {
	body, err := s.uploads.Receive(w, r, access.Fold(access.CallerOf(r).Person), os.TempDir())
	if err != nil {
		return err
	}
	defer body.Close()
	if err := s.checking.Acquire(r.Context(), 1); err != nil {
		return err
	}
	defer s.checking.Release(1)
	p, err := pack.FromArchive(body)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), checkLimit)
	defer cancel()
	if err := s.publish(ctx, p, access.CallerOf(r).Person); err != nil {
		return err
	}
	v, err := s.version(ctx, p.Name, p.Version)
	if err != nil {
		return err
	}
	return web.JSON(w, http.StatusCreated, v)
}

func (s *Service) postRevoke(r *http.Request) (v registry.Version, err error) {
	var asked registry.Revocation
	if err := web.Decode(r.Body, 1<<16, &asked); err != nil {
		return v, err
	}
	caller := access.CallerOf(r)
	if v, err = s.version(r.Context(), chi.URLParam(r, "name"), chi.URLParam(r, "version")); err != nil {
		return v, err
	}
	if !access.Is(caller, v.By) && !access.Has(caller, contracts.MayAdminister) {
		return v, web.Errorf(http.StatusForbidden, "only %s, who published %s, or an administrator can revoke it",
			v.By, v.Pack)
	}
	if err := s.revoke(r.Context(), v, asked.Reason, caller.Person); err != nil {
		return v, err
	}
	return s.version(r.Context(), v.Name, v.Version)
}

var statuses = map[error]int{
	pack.ErrNotFound: http.StatusNotFound,
	errTaken:         http.StatusConflict,
	pack.ErrInvalid:  http.StatusUnprocessableEntity,
}
