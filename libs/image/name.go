// Package image turns OCI images into folders that a sandbox can have as its root. It resolves a tag to a digest, pulls
// with no daemon, unpacks without any privilege, and keeps the result by digest.
package image

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// None is the name that asks for no image.
const None = "none"

// publicRegistries may be asked for an image that nobody has granted, with no credentials.
var publicRegistries = []string{
	name.DefaultRegistry, "ghcr.io", "quay.io", "mcr.microsoft.com", "public.ecr.aws", "gcr.io", "mirror.gcr.io",
	"registry.k8s.io", "registry.gitlab.com", "registry.access.redhat.com", "registry.fedoraproject.org", "cgr.dev",
	"docker.elastic.co",
}

// Name is an image's name, as Docker reads it. A pinned one ends in a digest.
type Name struct {
	written string
	ref     name.Reference
}

// Parse reads a name.
func Parse(written string) (Name, error) {
	ref, err := name.ParseReference(written)
	if err != nil || strings.Contains(written, "://") {
		const format = "%.200q is not an image; write it as in python:3.13, or ghcr.io/acme/dev:2"
		return Name{}, fmt.Errorf(format, written)
	}
	return Name{written, ref}, nil
}

func (n Name) String() string { return n.written }

// Repository returns the name in full, with no tag or digest. A grant names that.
func (n Name) Repository() string {
	repository := n.ref.Context()
	if repository.RegistryStr() == name.DefaultRegistry {
		return "docker.io/" + repository.RepositoryStr()
	}
	return repository.Name()
}

// Public reports whether the image is on one of the well-known public registries.
func (n Name) Public() bool { return slices.Contains(publicRegistries, n.ref.Context().RegistryStr()) }

// Among reports whether any of some names is of the same repository.
func (n Name) Among(names []string) bool {
	return slices.ContainsFunc(names, func(written string) bool {
		other, err := Parse(written)
		return err == nil && other.Repository() == n.Repository()
	})
}

// digest returns "" for a name that is not pinned.
func (n Name) digest() string {
	if pinned, ok := n.ref.(name.Digest); ok {
		return pinned.DigestStr()
	}
	return ""
}

// pin keeps the tag beside the digest, for the reader's sake.
func (n Name) pin(digest string) (Name, error) {
	if n.digest() != "" {
		return n, nil
	}
	return Parse(n.written + "@" + digest)
}

// Short returns a name without its digest, unless nothing else says which version it is.
func Short(written string) string {
	tagged, _, _ := strings.Cut(written, "@")
	if !strings.Contains(tagged[strings.LastIndexByte(tagged, '/')+1:], ":") {
		return written[:min(len(written), len(tagged)+len("@sha256:")+12)]
	}
	return tagged
}
