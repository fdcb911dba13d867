package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/pack"
)

// OCIScheme starts a reference to a pack in an OCI registry.
const OCIScheme = "oci://"

const (
	artifactType = "application/vnd.r1.pack.v1"
	layerType    = "application/vnd.r1.pack.v1.tar+gzip"
)

// OCI is a repository, as oci://HOST/NAME with a tag or a digest. It logs in as docker does, and uses TLS except on
// loopback.
type OCI struct {
	Reference string
	PlainHTTP bool
}

func (o OCI) open() (*remote.Repository, error) {
	repo, err := remote.NewRepository(strings.TrimPrefix(o.Reference, OCIScheme))
	if err != nil {
		return nil, fmt.Errorf("%w; write oci://HOST/NAME:VERSION", err)
	}
	client := &auth.Client{Client: retry.DefaultClient, Cache: auth.NewCache()}
	if logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
		client.Credential = credentials.Credential(logins)
	}
	host, _, _ := net.SplitHostPort(repo.Reference.Registry)
	repo.Client, repo.PlainHTTP = client, o.PlainHTTP || host == "localhost" || net.ParseIP(host).IsLoopback()
	return repo, nil
}

// Push uploads a pack under its version and any tag that is given, and returns the reference. It does not move a
// version's tag to other files.
func (o OCI) Push(ctx context.Context, p *pack.Pack) (string, error) {
	repo, err := o.open()
	if err != nil {
		return "", err
	}
	archive := p.Archive()
	layer := content.NewDescriptorFromBytes(layerType, archive)
	layer.Annotations = map[string]string{ocispec.AnnotationTitle: p.Name + "-" + p.Version + ".tar.gz"}
	tag := cmp.Or(repo.Reference.Reference, p.Version)
	if _, err := repo.Reference.Digest(); err == nil {
		return "", fmt.Errorf("%s has a digest, and a push needs a tag or nothing", o.Reference)
	}
	if named, err := pack.ParseNeed("tag@" + tag); err == nil && !named.Takes(p.Version) {
		return "", fmt.Errorf("%w: the tag %s is for another version than %s; leave it out", pack.ErrInvalid, tag, p.Pin())
	}
	repo.Reference.Reference = p.Version // A lock file finds it again by this.
	// Some registries say that a repository is missing only to a client that may create it.
	ctx = auth.AppendRepositoryScope(ctx, repo.Reference, auth.ActionPull, auth.ActionPush)
	if err := vacant(ctx, repo, p); err != nil {
		return "", err
	}
	if err := repo.Push(ctx, layer, bytes.NewReader(archive)); err != nil && !errors.Is(err, errdef.ErrAlreadyExists) {
		return "", err
	}
	manifest, err := oras.PackManifest(ctx, repo, oras.PackManifestVersion1_1, artifactType, oras.PackManifestOptions{
		Layers: []ocispec.Descriptor{layer},
		ManifestAnnotations: map[string]string{ // A fixed time keeps the manifest reproducible.
			ocispec.AnnotationCreated: "1970-01-01T00:00:00Z",
			ocispec.AnnotationVersion: p.Version, ocispec.AnnotationDescription: p.Description,
		},
	})
	if err != nil {
		return "", err
	}
	repo.Reference.Reference = tag
	err = errors.Join(repo.Tag(ctx, manifest, p.Version), repo.Tag(ctx, manifest, tag))
	return OCIScheme + repo.Reference.String(), err
}

// vacant returns nil only if a pack's version is known to be free, or to hold the same files.
func vacant(ctx context.Context, repo *remote.Repository, p *pack.Pack) error {
	var was *pack.Pack
	_, err := repo.Resolve(ctx, p.Version)
	if errors.Is(err, errdef.ErrNotFound) {
		return nil
	}
	if err == nil {
		was, err = pull(ctx, repo)
	}
	if err != nil {
		return fmt.Errorf("cannot tell what %s holds, so nothing was pushed: %w", repo.Reference, err)
	}
	if was.Digest != p.Digest {
		return fmt.Errorf("%w: %s is there with other files; raise the version", pack.ErrInvalid, p.Pin())
	}
	return nil
}

// Pull downloads a pack. With no tag it takes the latest version. The caller checks its signature.
func (o OCI) Pull(ctx context.Context) (*pack.Pack, error) {
	repo, err := o.open()
	if err != nil {
		return nil, err
	}
	if repo.Reference.Reference == "" {
		if repo.Reference.Reference, err = latestTag(ctx, repo); err != nil {
			return nil, err
		}
	}
	p, err := pull(ctx, repo)
	tag, notVersion := pack.ParseNeed("tag@" + repo.Reference.Reference)
	if err == nil && notVersion == nil && !tag.Takes(p.Version) {
		return nil, fmt.Errorf("%w: the tag %s holds %s", pack.ErrInvalid, tag.Version, p.Pin())
	}
	return p, err
}

// Repository returns the reference without its tag or digest.
func (o OCI) Repository() string {
	repo, err := o.open()
	if err != nil {
		return o.Reference
	}
	return OCIScheme + repo.Reference.Registry + "/" + repo.Reference.Repository
}

func latestTag(ctx context.Context, repo *remote.Repository) (string, error) {
	var releases []pack.Release
	err := repo.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			if need, err := pack.ParseNeed("tag@" + tag); err == nil && need.Version == tag {
				releases = append(releases, pack.Release{Pack: contracts.Pack{Version: tag}})
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	latest, err := pack.Choose(releases, pack.Need{Name: repo.Reference.Repository})
	return latest.Version, err
}

func pull(ctx context.Context, repo *remote.Repository) (*pack.Pack, error) {
	_, data, err := oras.FetchBytes(ctx, repo, repo.Reference.Reference, oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if json.Unmarshal(data, &manifest) != nil || len(manifest.Layers) != 1 || manifest.Layers[0].MediaType != layerType {
		return nil, fmt.Errorf("%w: %s is not an r1 pack", pack.ErrInvalid, repo.Reference)
	}
	if manifest.Layers[0].Size > pack.MaxArchive {
		return nil, fmt.Errorf("%w: its archive is over the limit of %d MiB", pack.ErrInvalid, pack.MaxArchive>>20)
	}
	archive, err := content.FetchAll(ctx, repo, manifest.Layers[0])
	if err != nil {
		return nil, err
	}
	return pack.FromArchive(bytes.NewReader(archive))
}
