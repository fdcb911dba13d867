package web

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"
)

// Listener is where a server takes requests.
type Listener struct {
	net.Listener
	tls *tls.Config
}

// Listen opens an address, with TLS if it is given a certificate. That is read for each connection, so a renewal needs
// no restart.
func Listen(address, certFile, keyFile string) (l Listener, err error) {
	if certFile != "" || keyFile != "" {
		l.tls = &tls.Config{MinVersion: tls.VersionTLS12}
		l.tls.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			pair, err := tls.LoadX509KeyPair(certFile, keyFile)
			return &pair, err
		}
		if _, err := l.tls.GetCertificate(nil); err != nil {
			return l, fmt.Errorf("--tls-cert and --tls-key need a certificate and its key, as PEM: %w", err)
		}
	}
	if l.Listener, err = net.Listen("tcp", address); err != nil {
		return l, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return l, nil
}

// URL returns the address as a client writes it.
func (l Listener) URL() string {
	if l.tls != nil {
		return "https://" + l.Addr().String()
	}
	return "http://" + l.Addr().String()
}

// Serve answers until ctx ends, and then gives the requests under way some time to finish.
func (l Listener) Serve(ctx context.Context, handler http.Handler, grace time.Duration) error {
	var silent silentConns
	server := &http.Server{
		ConnState: silent.note,
		Handler:   cutStalledBodies(ctx, handler), TLSConfig: l.tls, ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	server.RegisterOnShutdown(silent.close)
	failed := make(chan error, 1)
	go func() {
		if l.tls != nil {
			failed <- server.ServeTLS(l.Listener, "", "")
		} else {
			failed <- server.Serve(l.Listener)
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	_ = server.Shutdown(draining) // Close ends what is left.
	return server.Close()
}

// silentConns are the connections that have not yet brought a request, such as those that a browser opens ahead of
// time. A server that is stopping has no reason to wait for them.
type silentConns struct{ sync.Map }

func (s *silentConns) note(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		s.Store(conn, nil)
	} else {
		s.Delete(conn)
	}
}

func (s *silentConns) close() {
	s.Range(func(conn, _ any) bool {
		conn.(net.Conn).Close()
		return true
	})
}
