package web

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/r1/r1/libs/telemetry"
)

// Router returns a router with the routes for probes and scrapers, which alone need no token and show nothing of any
// mission.
func Router(ready func() error) chi.Router {
	r := chi.NewRouter()
	r.Use(observe)
	r.NotFound(Handler(func(_ http.ResponseWriter, r *http.Request) error {
		return Errorf(http.StatusNotFound, "this server has no route %.100q", r.URL.Path)
	}).ServeHTTP)
	r.MethodNotAllowed(Handler(func(_ http.ResponseWriter, r *http.Request) error {
		return Errorf(http.StatusMethodNotAllowed, "%.100q does not take %.20s", r.URL.Path, r.Method)
	}).ServeHTTP)
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	r.Get("/healthz", ok)
	r.Method(http.MethodGet, "/readyz", Handler(func(w http.ResponseWriter, r *http.Request) error {
		if err := ready(); err != nil {
			return Error{Status: http.StatusServiceUnavailable, Err: err}
		}
		ok(w, r)
		return nil
	}))
	r.Method(http.MethodGet, "/metrics", promhttp.Handler())
	return r
}

type nameKey struct{}

// Name says who made a request, for its line in the log.
func Name(r *http.Request, person string) {
	if name, ok := r.Context().Value(nameKey{}).(*string); ok {
		*name = person
	}
}

// observe counts and logs each request.
func observe(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, person, out := time.Now(), "", middleware.NewWrapResponseWriter(w, r.ProtoMajor)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		defer func() {
			method, route, status := r.Method, chi.RouteContext(r.Context()).RoutePattern(), cmp.Or(out.Status(), http.StatusOK)
			if status == http.StatusMethodNotAllowed || route == "" { // A caller must not be able to make up labels.
				method, route = "other", "other"
			}
			if route == "/healthz" || route == "/readyz" || route == "/metrics" {
				return
			}
			telemetry.Requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
			telemetry.RequestSeconds.WithLabelValues(method, route).Observe(time.Since(start).Seconds())
			slog.InfoContext(r.Context(), "request",
				"method", r.Method, "path", r.URL.Path, "status", status, "person", person, "seconds", time.Since(start).Seconds())
		}()
		next.ServeHTTP(out, r.WithContext(context.WithValue(r.Context(), nameKey{}, &person)))
	})
}
