// Package packregistry is the pack-registry service. All that it knows is folded
// from the transparency log, and the archives are blobs, so any number of replicas can run.
package packregistry

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/evidence/attest"
	"github.com/r1/r1/libs/journal"
	"github.com/r1/r1/libs/journal/bus"
	"github.com/r1/r1/libs/mission"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/text"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
)

// Config is what a replica is given.
type Config struct {
	Bus      *bus.Conn
	Archives blob.Store
	Signer   attest.Signer
	// LogKeys are those that sign checkpoints.
	LogKeys attest.Trust
	// Policy is read for each publication, so that a change needs no restart.
	Policy func() (pack.Trust, prove.Constitution, error)
	Guard  access.Guard
	// AnonymousRead lets callers read without a token.
	AnonymousRead bool
}

// Service is one replica.
type Service struct {
	Config
	mu    sync.Mutex
	index index
	// checking bounds the packs that are in memory at once.
	checking *semaphore.Weighted
	uploads  *web.Uploads
}

// New returns a replica.
func New(c Config) *Service {
	return &Service{Config: c, checking: semaphore.NewWeighted(2), uploads: newUploads()}
}

// read gives use the index as of now.
func (s *Service) read(ctx context.Context, use func(*index) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		record, found, err := s.Bus.Next(ctx, contracts.ReceiptLog, s.index.position)
		if err != nil {
			return err
		}
		if !found {
			return use(&s.index)
		}
		e, _ := journal.Decode(record) // A damaged record leaves a gap, which every client then sees.
		s.index.add(e)
	}
}

// Ready returns once the replica has read the log.
func (s *Service) Ready(ctx context.Context) error {
	return s.read(ctx, func(*index) error { return nil })
}

// Revoked returns all that is.
func (s *Service) Revoked(ctx context.Context) (map[contracts.Digest][]pack.Revocation, error) {
	revoked := map[contracts.Digest][]pack.Revocation{}
	return revoked, s.read(ctx, func(x *index) error {
		for _, l := range x.packs {
			for _, v := range l.versions {
				if v.Revoked != "" {
					revoked[v.Digest] = []pack.Revocation{{Reason: v.Revoked}}
				}
			}
		}
		return nil
	})
}

// write appends the event that decide makes of the index, and decides again if another came first.
func (s *Service) write(ctx context.Context, decide func(*index) (contracts.Payload, error)) error {
	for last := -1; ; {
		var event contracts.Payload
		stuck := false
		err := s.read(ctx, func(x *index) (err error) {
			event, err = decide(x)
			stuck, last = x.seq == last, x.seq
			return err
		})
		if err == nil && event != nil {
			err = journal.Post(ctx, s.Bus, s.Signer, contracts.ReceiptLog, event)
		}
		if !errors.Is(err, mission.ErrStale) || stuck {
			return err
		}
	}
}

var errTaken = errors.New("versions cannot change")

func free(x *index, p *pack.Pack) error {
	switch old := x.listing(p.Name).version(p.Version); {
	case old == nil:
		return nil
	case old.Digest == p.Digest:
		return fmt.Errorf("%s is already published, with these very files; %w", p.Pin(), errTaken)
	}
	return fmt.Errorf("%s is already published, and %w; raise the version in %s", p.Pin(), errTaken, pack.MetaFile)
}

const maxListedSkills = 200

// publish stores the archive before the event, so that a crash leaves at most a blob which nothing names.
func (s *Service) publish(ctx context.Context, p *pack.Pack, by string) error {
	trust, policy, err := s.Policy()
	if err != nil {
		return err
	}
	event := contracts.PackPublished{By: by, Description: p.Description}
	if event.Pack, err = trust.Verify(p); err != nil {
		return fmt.Errorf("at the registry, %w", err)
	}
	if err := s.read(ctx, func(x *index) error { return free(x, p) }); err != nil {
		return err
	}
	all, err := pack.Resolve(ctx, []*pack.Pack{p}, s.Open)
	if errors.Is(err, pack.ErrNotFound) {
		return fmt.Errorf("%w: %s; publish that first", pack.ErrInvalid, err.Error())
	}
	if err != nil {
		return err
	}
	if err := p.Check(ctx, policy, all); err != nil {
		return err
	}
	archive := p.Archive()
	if event.Archive, err = s.Archives.Write(ctx, bytes.NewReader(archive)); err != nil {
		return err
	}
	event.Bytes = len(archive)
	for _, skill := range p.Skills() {
		if len(event.Skills) < maxListedSkills {
			event.Skills = append(event.Skills, text.Line(skill.Name, 64))
		}
	}
	for _, need := range p.Dependencies {
		event.Dependencies = append(event.Dependencies, need.String())
	}
	return s.write(ctx, func(x *index) (contracts.Payload, error) {
		event.After = x.seq
		return event, free(x, p)
	})
}

func (s *Service) choose(ctx context.Context, need pack.Need) (release pack.Release, err error) {
	err = s.read(ctx, func(x *index) error {
		release, err = pack.Choose(x.listing(need.Name).releases(), need)
		return err
	})
	return release, err
}

// Open returns the pack that meets a need.
func (s *Service) Open(ctx context.Context, need pack.Need) (*pack.Pack, error) {
	release, err := s.choose(ctx, need)
	if err != nil {
		return nil, err
	}
	archive, err := s.Archives.Get(ctx, release.Archive)
	if err != nil {
		return nil, err
	}
	return pack.FromArchive(bytes.NewReader(archive))
}

func (s *Service) version(ctx context.Context, name, version string) (v registry.Version, err error) {
	err = s.read(ctx, func(x *index) error {
		found := x.listing(name).version(version)
		if found == nil {
			return fmt.Errorf("%.80s@%.80s %w", name, version, pack.ErrNotFound)
		}
		v = *found
		return nil
	})
	return v, err
}

// revoke does nothing to a version that is revoked already.
func (s *Service) revoke(ctx context.Context, v registry.Version, reason, by string) error {
	return s.write(ctx, func(x *index) (contracts.Payload, error) {
		if x.listing(v.Name).version(v.Version).Revoked != "" {
			return nil, nil
		}
		reason := cmp.Or(text.Line(reason, 500), "no reason was given")
		return contracts.PackRevoked{Pack: v.Pack, By: by, Reason: reason, After: x.seq}, nil
	})
}
