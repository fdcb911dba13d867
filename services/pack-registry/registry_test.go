package packregistry_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/blob"
	"github.com/r1/r1/libs/disk/folder"
	"github.com/r1/r1/libs/llm/scripted"
	"github.com/r1/r1/libs/pack"
	"github.com/r1/r1/libs/pack/registry"
	"github.com/r1/r1/libs/skill/prove"
	"github.com/r1/r1/libs/web"
	"github.com/r1/r1/libs/web/access"
	"github.com/r1/r1/services/host/hosttest"
	packregistry "github.com/r1/r1/services/pack-registry"
)

func TestMain(m *testing.M) { hosttest.Main(m) }

// site is an installation whose registry trusts one publisher's key.
type site struct {
	*hosttest.Host
	signer signature.Signer
	config packregistry.Config
}

func newSite(t *testing.T) *site {
	t.Parallel()
	h := hosttest.New(t, map[string]string{"README": "x\n"}, scripted.Turns())
	stop, err := h.Home.StartLedger(h.Home.Bus)
	h.Must(err)
	t.Cleanup(stop)

	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	signer, err := signature.LoadDefaultSigner(key)
	h.Must(err)
	public, err := cryptoutils.MarshalPublicKeyToPEM(key.Public())
	h.Must(err)
	trust := pack.Trust{Publishers: []pack.Publisher{{Name: "acme", PEM: string(public), Packs: []string{"*"}}}}
	return &site{Host: h, signer: signer, config: packregistry.Config{
		Bus:      h.Home.Bus,
		Archives: blob.Store{Backend: h.Home.Archives()},
		Signer:   h.Home.Keys[contracts.PackRegistry],
		LogKeys:  h.Home.Trust,
		Guard:    access.Guard{Tokens: h.Home.Tokens()},
		Policy:   func() (pack.Trust, prove.Constitution, error) { return trust, prove.Constitution{}, nil },
	}}
}

// client starts a replica, and returns a person's client of it. A person with no rights has no token.
func (s *site) client(person string, rights ...contracts.Right) *registry.Client {
	routes := web.Router(nil)
	packregistry.New(s.config).Routes(routes)
	server := httptest.NewServer(routes)
	s.Cleanup(server.Close)
	c := &registry.Client{URL: server.URL, Memory: registry.Memory(s.TempDir())}
	if rights != nil {
		request := contracts.TokenRequest{Caller: contracts.Caller{Person: person, Roles: rights}}
		token, err := s.config.Guard.Issue(s.Context(), hosttest.Operator, request)
		s.Must(err)
		c.Token = token.Secret
	}
	return c
}

// unsigned returns a pack with one skill. More is added to its pack.yaml.
func (s *site) unsigned(name, version, more string) *pack.Pack {
	p, err := pack.FromFolder(folder.Of(name, map[string]string{
		pack.MetaFile:      fmt.Sprintf("name: %s\nversion: %s\ndescription: Skills.\n%s\n", name, version, more),
		name + "/SKILL.md": fmt.Sprintf("---\nname: %s\ndescription: Use it for examples.\n---\n\nDo it.\n", name),
	}))
	s.Must(err)
	return p
}

func (s *site) signed(name, version, more string) *pack.Pack {
	p, _, err := s.unsigned(name, version, more).Sign(s.signer)
	s.Must(err)
	return p
}

func (s *site) publish(c *registry.Client, p *pack.Pack) error {
	_, err := c.Publish(s.Context(), p)
	return err
}

func (s *site) refused(err error, status int, says string) {
	s.Helper()
	refusal, ok := errors.AsType[*registry.Refusal](err)
	if !ok || refusal.Status != status {
		s.Fatalf("got %v, want the status %d", err, status)
	}
	s.Contains(refusal.Message, says)
}

func TestWhatOneReplicaPublishesAnotherServesAndNoneReplaces(t *testing.T) {
	s := newSite(t)
	ann, bob := s.client("ann", contracts.MayPublish), s.client("bob", contracts.MayPublish)
	published := s.signed("demo", "1.0.0", "")
	s.Must(s.publish(ann, published))

	got, err := bob.Get(t.Context(), pack.Need{Name: "demo"})
	s.Must(err)
	if got.Digest != published.Digest {
		t.Errorf("got %s, want %s", got.Digest, published.Digest)
	}
	s.refused(s.publish(bob, published), http.StatusConflict, "with these very files")
	s.refused(s.publish(bob, s.signed("demo", "1.0.0", "# changed")), http.StatusConflict, "raise the version")
}

func TestAPackNeedsItsSignatureAndItsDependencies(t *testing.T) {
	s := newSite(t)
	ann := s.client("ann", contracts.MayPublish)
	s.refused(s.publish(ann, s.unsigned("base", "1.0.0", "")), http.StatusUnprocessableEntity, "is not signed")
	top := s.signed("top", "1.0.0", "dependencies: [base]")
	s.refused(s.publish(ann, top), http.StatusUnprocessableEntity, "publish that first")
	s.Must(s.publish(ann, s.signed("base", "1.0.0", "")))
	s.Must(s.publish(ann, top))
}

func TestOnlyThePublisherOrAnAdministratorRevokes(t *testing.T) {
	s := newSite(t)
	ann := s.client("ann", contracts.MayPublish)
	for _, version := range []string{"1.0.0", "1.1.0", "1.2.0"} {
		s.Must(s.publish(ann, s.signed("demo", version, "")))
	}
	_, err := s.client("bob", contracts.MayPublish).Revoke(t.Context(), "demo", "1.2.0", "by mistake")
	s.refused(err, http.StatusForbidden, "only ann")
	_, err = s.client("root", contracts.MayAdminister).Revoke(t.Context(), "demo", "1.1.0", "")
	s.Must(err)
	for _, reason := range []string{"it leaks", "a second reason"} {
		v, err := ann.Revoke(t.Context(), "demo", "1.2.0", reason)
		s.Must(err)
		s.Contains(v.Revoked, "it leaks")
	}
	got, err := ann.Get(t.Context(), pack.Need{Name: "demo"})
	s.Must(err)
	if got.Version != "1.0.0" {
		t.Errorf("the latest live version is %s", got.Version)
	}
}

func TestAnonymousCallersReadOnlyIfAllowedAndNeverPublish(t *testing.T) {
	s := newSite(t)
	const noToken = "the token is missing or wrong"
	_, err := s.client("").Search(t.Context(), "", "", 10)
	s.Contains(fmt.Sprint(err), noToken)

	s.config.AnonymousRead = true
	_, err = s.client("").Search(t.Context(), "", "", 10)
	s.Must(err)
	s.Contains(fmt.Sprint(s.publish(s.client(""), s.signed("demo", "1.0.0", ""))), noToken)
}
