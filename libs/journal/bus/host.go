package bus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/r1/r1/libs/disk"
)

// addressFile names the host's socket, which may not fit under a long R1_HOME.
const (
	addressFile   = "address"
	socketFile    = "socket"
	maxSocketPath = 100
)

// maxStore leaves the limit to the disk. The server's default is a share of what is free when it starts, so one
// started on a full disk would refuse every write even after room was made.
const maxStore = 1 << 60

// host is an embedded server that opens no TCP port.
type host struct {
	server *server.Server
	conn   *Conn
	undo   []func()
	// serving ends when the host stops, and every client's connection with it.
	serving context.Context
}

func startHost(dir, token string, hosted Hosted) (_ *host, err error) {
	h := &host{}
	defer func() {
		if err != nil {
			h.stop()
		}
	}()
	_ = os.Remove(filepath.Join(dir, addressFile)) // A killed host leaves it behind.
	h.server, err = server.NewServer(&server.Options{
		DontListen: true, NoSigs: true, Authorization: token,
		JetStream: true, StoreDir: dir, SyncAlways: true,
		JetStreamMaxStore: maxStore,
	})
	if err != nil {
		return nil, err
	}
	log := &faultLog{}
	h.server.SetLogger(log, false, false)
	h.server.Start()
	h.undo = append(h.undo, h.server.WaitForShutdown, h.server.Shutdown)
	if err := log.fatal(); err != nil || !h.server.ReadyForConnections(time.Minute) {
		return nil, errors.Join(errors.New("nats-server did not start"), err)
	}
	conn, err := connect("", nats.InProcessServer(h.server), nats.Token(token))
	if err != nil {
		return nil, err
	}
	h.conn, h.undo = conn, append(h.undo, conn.Close)
	ctx := context.Background()
	if err := errors.Join(conn.ensure(ctx, logStream), conn.ensureQueueStream(ctx)); err != nil {
		return nil, fmt.Errorf("open the log: %w", err)
	}
	stop, err := hosted(conn)
	if err != nil {
		return nil, err
	}
	serving, hangUp := context.WithCancel(context.Background())
	h.serving = serving
	h.undo = append(h.undo, hangUp, stop)
	return h, h.listen(dir)
}

func (h *host) listen(dir string) error {
	socket := filepath.Join(dir, socketFile)
	if len(socket) > maxSocketPath {
		short, err := os.MkdirTemp("/tmp", "r1-")
		if err != nil {
			return err
		}
		h.undo = append(h.undo, func() { os.RemoveAll(short) })
		socket = filepath.Join(short, socketFile)
	}
	_ = os.Remove(socket)
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	address := filepath.Join(dir, addressFile)
	h.undo = append(h.undo, func() { os.Remove(address); listener.Close() })
	go func() {
		for {
			outer, err := listener.Accept()
			if err != nil {
				return
			}
			go h.relay(outer)
		}
	}()
	if err := os.WriteFile(address, []byte(socket), 0o600); !disk.IsFull(err) {
		return err
	}
	return nil // The log can still be read, and others look for the socket in its usual place.
}

// dial returns a connection that is closed when the host stops. The server would otherwise wait ten seconds for a
// client that is not reading.
func (h *host) dial() (net.Conn, error) {
	conn, err := h.server.InProcessConn()
	if err != nil {
		return nil, err
	}
	forget := context.AfterFunc(h.serving, func() { conn.Close() })
	return &closeHook{conn, func() { forget() }}, nil
}

// closeHook is a connection that says when it is closed.
type closeHook struct {
	net.Conn
	closed func()
}

func (c *closeHook) Close() error {
	c.closed()
	return c.Conn.Close()
}

func (h *host) relay(outer net.Conn) {
	defer outer.Close()
	defer context.AfterFunc(h.serving, func() { outer.Close() })()
	inner, err := h.dial()
	if err != nil {
		return
	}
	go func() {
		defer inner.Close()
		_, _ = io.Copy(inner, outer)
	}()
	_, _ = io.Copy(outer, inner)
}

func (h *host) stop() {
	for _, undo := range slices.Backward(h.undo) {
		undo()
	}
}

// faultLog keeps the server's fatal errors, which it reports only by logging.
type faultLog struct {
	mu  sync.Mutex
	err error
}

func (l *faultLog) Fatalf(format string, v ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.err = errors.Join(l.err, fmt.Errorf(format, v...))
}

func (l *faultLog) fatal() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

func (*faultLog) Noticef(string, ...any) {}
func (*faultLog) Warnf(string, ...any)   {}
func (*faultLog) Errorf(string, ...any)  {}
func (*faultLog) Debugf(string, ...any)  {}
func (*faultLog) Tracef(string, ...any)  {}
