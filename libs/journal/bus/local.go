package bus

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"github.com/r1/r1/libs/disk"
)

// Hosted starts what must run beside the server, and returns how to stop it.
type Hosted func(*Conn) (stop func(), err error)

// Local connects to the bus whose state is in dir. Whichever process holds the
// directory's lock runs the server and hosted; the others reach it through a
// Unix socket, and one of them takes over when it exits.
func Local(dir string, hosted Hosted) (*Conn, error) {
	tokenPath := filepath.Join(dir, "token")
	if _, err := os.Stat(tokenPath); err != nil {
		if err := disk.Create(tokenPath, []byte(rand.Text())); err != nil {
			return nil, err
		}
	}
	token, err := os.ReadFile(tokenPath)
	if err != nil || len(token) == 0 {
		return nil, fmt.Errorf("cannot read the bus's token; delete %s while no r1 is running", tokenPath)
	}
	d := &dialer{dir: dir, token: string(token), hosted: hosted, lock: flock.New(filepath.Join(dir, "lock"))}
	dialers.Store(d, nil)
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		conn, err := connect("nats://local",
			nats.Token(d.token), nats.SetCustomDialer(d), nats.SkipHostLookup(), nats.Timeout(5*time.Second))
		switch {
		case err == nil:
			conn.onClose, conn.Hosting = d.close, d.hosting
			return conn, nil
		case d.failed != nil:
			d.close()
			return nil, fmt.Errorf("start the bus in %s: %w", dir, d.failed)
		case time.Since(start) > patience:
			d.close()
			const format = "another r1 holds %s but does not answer (%w); resume or end it if it is suspended"
			return nil, fmt.Errorf(format, d.lock.Path(), err)
		}
	}
}

// dialer holds the election: every attempt to connect first tries to become the host.
type dialer struct {
	dir, token string
	hosted     Hosted
	lock       *flock.Flock

	mu     sync.Mutex
	host   *host
	closed bool
	failed error
}

func (d *dialer) Dial(_, _ string) (net.Conn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, net.ErrClosed
	}
	if d.host == nil {
		won, err := d.lock.TryLock()
		if won {
			d.host, err = startHost(d.dir, d.token, d.hosted)
		}
		d.failed = err
		if err != nil {
			return nil, errors.Join(err, d.lock.Unlock())
		}
	}
	if d.host != nil {
		return d.host.dial()
	}
	socket, err := os.ReadFile(filepath.Join(d.dir, addressFile))
	if err != nil {
		return nil, err
	}
	address := &net.UnixAddr{Net: "unix", Name: cmp.Or(string(socket), filepath.Join(d.dir, socketFile))}
	conn, err := net.DialUnix("unix", nil, address)
	if err != nil {
		return nil, err
	}
	return watchHost(d.dir, conn), nil
}

func (d *dialer) hosting() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.host != nil
}

func (d *dialer) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	d.resign()
	dialers.Delete(d)
}

// resign stops hosting, if this process is the host, so that another can take over. The caller holds d.mu.
func (d *dialer) resign() {
	if d.host == nil {
		return
	}
	d.host.stop()
	d.host = nil
	_ = d.lock.Unlock() // Closing the file lets go of it whatever happens.
}
