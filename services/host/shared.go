package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/blob/s3"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/settings"
	"github.com/r1/r1/services/gateway/grants"
	"github.com/r1/r1/services/host/provision"
)

// OpenShared connects as one service, with only that service's key and rights. R1_HOME then holds nothing that must
// last.
func OpenShared(ctx context.Context, env settings.Environ, service string) (*Home, error) {
	if env.Get("R1_SECRETS") == "" || env.Get("R1_S3_URL") == "" {
		return nil, errors.New("with R1_NATS_URL, set R1_S3_URL to a bucket, " +
			"and R1_SECRETS to a folder that r1 provision has filled")
	}
	secrets, err := provision.Read(filepath.Join(env.Get("R1_SECRETS"), service), service)
	if err != nil {
		return nil, err
	}
	h := &Home{Env: slices.Concat(secrets.Variables, env), Services: services(), Keys: secrets.Keys, Trust: secrets.Trust}
	if err := h.locate(cmp.Or(env.HomeDir(), filepath.Join(os.TempDir(), "r1"))); err != nil {
		return nil, fmt.Errorf("cannot use R1_HOME: %w", err)
	}
	if h.Bucket, err = s3.Open(h.Env.Get("R1_S3_URL"), h.Env.Get); err != nil {
		return nil, err
	}
	var areas blob.Layers
	rights := s3.ServiceRights[service]
	for _, area := range slices.Concat(rights.Write, rights.Read) {
		if area != s3.Hidden && area != s3.Head {
			areas = append(areas, h.Bucket.Area(area))
		}
	}
	h.Blobs.Backend = areas
	h.Hidden.Blobs.Backend = h.Bucket.Area(s3.Hidden)
	h.Head = h.Bucket.Head()
	h.keepers = []blob.Keeper{h.Bucket.Area(s3.Objects), h.Bucket.Area(s3.Hidden)}
	h.Blobs.Held = grants.Credentials(env)
	cluster := bus.Cluster{
		URL:      env.Get("R1_NATS_URL"),
		User:     cmp.Or(env.Get("R1_NATS_USER"), service),
		Password: h.Env.Get("R1_NATS_PASSWORD"),
		CA:       env.Get("R1_NATS_CA"),
	}
	if cluster.Replicas, err = strconv.Atoi(cmp.Or(env.Get("R1_NATS_REPLICAS"), "0")); err != nil {
		return nil, fmt.Errorf("R1_NATS_REPLICAS must be a number: %w", err)
	}
	if h.Bus, err = cluster.Connect(ctx); err != nil {
		return nil, err
	}
	return h, nil
}
