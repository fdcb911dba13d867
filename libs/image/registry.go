package image

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/r1/r1/libs/text"
)

// found is an image in a registry, of which only the manifest and the settings have been fetched.
type found struct {
	// digest is what the name points to, which may list an image for each platform.
	digest string
	layers []v1.Layer
	config v1.Config
	// bytes is the size of the layers as they travel.
	bytes int64
}

// mayAsk returns an error unless the registry of an image may be asked for it.
func (s Store) mayAsk(n Name) error {
	if n.Among(s.Granted) || n.Public() && !s.OnlyGranted {
		return nil
	}
	return fmt.Errorf("its registry is not among the public ones that r1 may ask; %s", s.howToGrant(n))
}

func (s Store) howToGrant(n Name) string {
	if s.Served {
		return "have the server's policy list " + n.Repository() + " under private_images"
	}
	return "allow it with --allow-image " + text.Word(n.Repository()) + ", or for good with r1 allow"
}

// find asks a registry about an image, for this machine's kind of processor.
func (s Store) find(ctx context.Context, n Name) (f found, err error) {
	options := []remote.Option{
		remote.WithContext(ctx),
		remote.WithTransport(s.transport()),
		remote.WithUserAgent("r1"),
		remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}),
		remote.WithRetryBackoff(remote.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Steps: 2}),
	}
	if n.Among(s.Granted) {
		options = append(options, remote.WithAuthFromKeychain(authn.DefaultKeychain))
	}
	described, err := remote.Get(n.ref, options...)
	if err != nil {
		return f, s.explain(n, err)
	}
	image, err := described.Image()
	if err != nil {
		return f, s.explain(n, err)
	}
	manifest, err := image.Manifest()
	if err != nil {
		return f, err
	}
	// The library would follow such addresses to any host.
	liesElsewhere := func(part v1.Descriptor) bool { return len(part.URLs) > 0 }
	if liesElsewhere(manifest.Config) || slices.ContainsFunc(manifest.Layers, liesElsewhere) {
		return f, errors.New("a part of it lies outside its registry")
	}
	file, err := image.ConfigFile()
	if err != nil {
		return f, s.explain(n, err)
	}
	if file.OS != "linux" || file.Architecture != runtime.GOARCH {
		const format = "it is for %.20s/%.20s, and this machine needs linux/%s"
		return f, fmt.Errorf(format, file.OS, file.Architecture, runtime.GOARCH)
	}
	f = found{digest: described.Digest.String(), config: file.Config}
	for _, layer := range manifest.Layers {
		f.bytes += layer.Size
	}
	f.layers, err = image.Layers()
	return f, err
}

func (s Store) transport() http.RoundTripper {
	return &http.Transport{
		Proxy:                 func(r *http.Request) (*url.URL, error) { return s.Env.Proxy()(r.URL) },
		DialContext:           dial,
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: 30 * time.Second,
		IdleConnTimeout:       5 * time.Second,
	}
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatient{conn}, nil
}

// impatient is a connection that fails once it has stalled, however long a download may take in all.
type impatient struct{ net.Conn }

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(time.Minute)) // A closed connection shows in the read.
	return c.Conn.Read(p)
}

// errAway is the cause of a failure that says nothing about the image.
var errAway = errors.New("its registry does not answer")

// explain puts a registry's error into words that say what to do.
func (s Store) explain(n Name, err error) error {
	status := 0
	if answer, ok := errors.AsType[*transport.Error](err); ok {
		status = answer.StatusCode
	}
	unreachable := errors.As(err, new(*url.Error)) || errors.As(err, new(*net.OpError))
	refused := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case refused && n.Among(s.Granted):
		const format = "its registry refuses it; check the name, and log in with docker login %s"
		return fmt.Errorf(format, n.ref.Context().RegistryStr())
	case refused:
		return fmt.Errorf("it does not exist, or is private; to use registry credentials, %s", s.howToGrant(n))
	case status == http.StatusNotFound:
		return errors.New("its registry does not have it; check the name and the tag")
	case status == http.StatusTooManyRequests, status >= 500, unreachable:
		return fmt.Errorf("%w (%s)", errAway, text.Line(err.Error(), 300))
	}
	return errors.New(text.Line(err.Error(), 300))
}
