package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/clock"
)

// Cluster is a NATS that runs apart from r1.
type Cluster struct {
	// URL may list several servers, with commas between.
	URL, User, Password string
	// CA is the file of the authority behind the servers' certificates, if the system does not know it.
	CA string
	// Replicas is how many copies a new stream gets. Zero means three in a cluster, and one otherwise.
	Replicas int
}

// Connect waits for a cluster to answer.
func (c Cluster) Connect(ctx context.Context) (*Conn, error) {
	options := []nats.Option{
		nats.Name("r1-" + c.User), nats.UserInfo(c.User, c.Password), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(2 * time.Second),
		nats.CustomReconnectDelay(func(int) time.Duration { return 250 * time.Millisecond }),
		nats.ReconnectBufSize(-1), // A request that waited in a buffer would arrive after its repeat.
	}
	if c.CA != "" {
		options = append(options, nats.RootCAs(c.CA))
	}
	for start := time.Now(); ; {
		conn, err := connect(c.URL, options...)
		if err == nil {
			// In an election a request is dropped without a word, so it is soon made again.
			conn.attemptLimit = 3 * time.Second
			conn.Shared, conn.replicas = true, c.Replicas
			if c.Replicas == 0 && conn.nc.ConnectedClusterName() != "" {
				conn.replicas = 3
			}
			return conn, nil
		}
		if errors.Is(err, nats.ErrAuthorization) || time.Since(start) > startLimit {
			const format = "connect to NATS as %s: %w; check R1_NATS_URL, and that the server has r1's accounts"
			return nil, fmt.Errorf(format, c.User, err)
		}
		slog.WarnContext(ctx, "waiting for NATS", "error", err)
		if err := clock.Pause(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

// startLimit is how long a service waits for what it needs, which may be starting at the same time.
const startLimit = 5 * time.Minute

// AwaitLog returns once the log exists. The ledger creates it, and the others wait.
func (c *Conn) AwaitLog(ctx context.Context, create bool) error {
	for start := time.Now(); ; {
		attempt, cancel := context.WithTimeout(ctx, c.attemptLimit)
		_, err := c.js.Stream(attempt, contracts.LogStream)
		if create && errors.Is(err, jetstream.ErrStreamNotFound) {
			err = c.ensure(attempt, logStream)
		}
		cancel()
		if err == nil {
			return nil
		}
		if time.Since(start) > startLimit {
			return fmt.Errorf("open the log: %w; check that JetStream is on, and that the ledger is running", err)
		}
		slog.WarnContext(ctx, "waiting for the log", "error", err)
		if err := clock.Pause(ctx, 500*time.Millisecond); err != nil {
			return err
		}
	}
}

// Ready returns nil if the connection is up.
func (c *Conn) Ready() error {
	if !c.nc.IsConnected() {
		return errors.New("NATS is out of reach")
	}
	return nil
}
