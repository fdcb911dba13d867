// Package provision makes the secrets of a shared installation: for each service a signing key, a NATS password and
// object-store keys, and what NATS and the bundled object store need in order to know them. Making them again changes
// none.
package provision

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/evidence/attest"
)

// Gateway is the service that signs as the operator.
const Gateway = "gateway"

// Services are in an order in which they can start.
var Services = []string{"ledger", "planner", "executor", "antitrunc", "verifier", "critic", "pack-registry", Gateway}

func roleOf(service string) contracts.Role {
	if service == Gateway {
		return contracts.Operator
	}
	return contracts.Role(service)
}

// Secret is files by name. A name in capitals is that of a variable.
type Secret map[string][]byte

// The files of a secret, and the secrets that belong to no service.
const (
	keyFile        = "key.pem"
	generationFile = "generation"
	trustFile      = "trust.json"
	natsPassword   = "R1_NATS_PASSWORD"
	storeKey       = "AWS_ACCESS_KEY_ID"
	storeSecret    = "AWS_SECRET_ACCESS_KEY"
	adminToken     = "R1_TOKEN"

	admin      = "admin"
	subscriber = "subscriber"
	public     = "trust"
	nats       = "nats"
	store      = "s3"
)

// Options say what to make.
type Options struct {
	// Generations replaces a service's signing key if its number is higher than it was.
	Generations map[string]int
	// StoreKeys is false where the object store's keys come from elsewhere.
	StoreKeys bool
}

// password starts with a letter, since NATS reads a variable as configuration.
func password() []byte { return []byte("r" + rand.Text()) }

func (s Secret) ensure(name string, value []byte) []byte {
	if len(s[name]) == 0 {
		s[name] = value
	}
	return s[name]
}

// StoreUser returns the access key of a service in the bundled object store.
func StoreUser(service string) string { return "r1-" + service }

// HasStoreKeys reports whether any service holds keys to the bundled object store.
func (f Folder) HasStoreKeys() bool {
	return slices.ContainsFunc(Services, func(service string) bool {
		s, _ := f.Get(service) // Complete reports a fault.
		return string(s[storeKey]) == StoreUser(service)
	})
}

// Complete makes whatever the folder lacks, and returns the names of the secrets that it changed. It can be repeated
// after a crash.
func (f Folder) Complete(o Options) (changed []string, err error) {
	for service := range o.Generations {
		if !slices.Contains(Services, service) {
			return nil, fmt.Errorf("%q is not a service; they are %v", service, Services)
		}
	}
	// The public keys come first, so that none signs unknown, and the admin's token before its copies.
	names := slices.Concat([]string{public, admin, subscriber}, Services, []string{nats, store})
	was, now := map[string]Secret{}, map[string]Secret{}
	for _, name := range names {
		if was[name], err = f.Get(name); err != nil {
			return nil, err
		}
		now[name] = Secret{}
		maps.Copy(now[name], was[name])
	}
	if err := fill(now, o); err != nil {
		return nil, err
	}
	for _, name := range names {
		if !maps.EqualFunc(was[name], now[name], bytes.Equal) {
			if err := f.put(name, now[name]); err != nil {
				return changed, err
			}
			changed = append(changed, name)
		}
	}
	return changed, nil
}

type storeAccount struct {
	Access string `json:"access"`
	Secret string `json:"secret"`
	Role   string `json:"role"`
}

func fill(all map[string]Secret, o Options) (err error) {
	token := all[admin].ensure(adminToken, password())
	all[nats].ensure("R1_NATS_ROUTE", password())
	all[nats].ensure("R1_NATS_SYSTEM", password())
	ring, accounts := attest.Keyring{}, map[string]storeAccount{}
	for _, name := range append([]string{subscriber}, Services...) {
		s := all[name]
		all[nats]["R1_NATS_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = s.ensure(natsPassword, password())
		if name == subscriber {
			continue
		}
		if ring[roleOf(name)], err = s.key(roleOf(name), o.Generations[name]); err != nil {
			return fmt.Errorf("the key of %s: %w; restore it from a back-up", name, err)
		}
		if name == Gateway || name == string(contracts.PackRegistry) {
			s[adminToken] = token
		}
		if user := StoreUser(name); o.StoreKeys {
			access, secret := s.ensure(storeKey, []byte(user)), s.ensure(storeSecret, password())
			accounts[user] = storeAccount{string(access), string(secret), "user"}
		} else if string(s[storeKey]) == user {
			delete(s, storeKey)
			delete(s, storeSecret)
		}
	}
	if o.StoreKeys {
		all[store].ensure(storeKey, []byte(StoreUser("root")))
		all[store].ensure(storeSecret, password())
		users := map[string]map[string]storeAccount{"accessAccounts": accounts}
		all[store]["users.json"], _ = json.Marshal(users) // Strings encode.
	}
	trust := ring.Trust()
	for _, name := range append([]string{public}, Services...) { // Every copy counts, so that losing one disowns nothing.
		if data := all[name][trustFile]; data != nil {
			known, err := attest.ParseTrust(data)
			if err != nil {
				return fmt.Errorf("%s of %s: %w", trustFile, name, err)
			}
			trust = trust.Retiring(known)
		}
	}
	data, err := json.MarshalIndent(trust, "", "  ")
	for _, name := range append([]string{public}, Services...) {
		all[name][trustFile] = data
	}
	return err
}

// key returns a secret's key, which is new if it had none, or one of an earlier generation.
func (s Secret) key(role contracts.Role, generation int) (_ attest.Signer, err error) {
	if had, _ := strconv.Atoi(string(s[generationFile])); s[keyFile] == nil || generation > had {
		if s[keyFile], err = attest.GenerateKey(); err != nil {
			return attest.Signer{}, err
		}
		s[generationFile] = []byte(strconv.Itoa(cmp.Or(generation, 1)))
	}
	return attest.ParseKey(s[keyFile], role)
}
