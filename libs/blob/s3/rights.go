package s3

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
)

// Rights are the areas that a service may use. Of those it writes, the first is where its blobs go.
type Rights struct{ Write, Read, Delete []string }

// ServiceRights gives each service what its work needs, and no more.
var ServiceRights = map[string]Rights{
	"planner":       {Write: []string{Objects}},
	"executor":      {Write: []string{Objects}},
	"antitrunc":     {Write: []string{Objects}},
	"verifier":      {Write: []string{Objects, Hidden}},
	"critic":        {Write: []string{Objects}, Read: []string{Hidden}},
	"ledger":        {Write: []string{Receipts, Head}, Read: []string{Objects}},
	"pack-registry": {Write: []string{Packs}},
	"gateway": {
		Write: []string{Objects, Hidden}, Read: []string{Receipts, Packs, Head}, Delete: []string{Objects, Hidden},
	},
}

// Policy is a policy in the language of AWS IAM.
type Policy struct {
	Version   string
	Statement []statement
}

type statement struct {
	Effect    string
	Principal []string `json:",omitempty"`
	Action    []string
	Resource  []string
}

const policyVersion = "2012-10-17"

// Policy returns the IAM policy for one service. It may list the bucket, since S3 otherwise cannot say that an object
// is missing.
func (b *Bucket) Policy(service string) Policy {
	p, rights, arn := Policy{Version: policyVersion}, ServiceRights[service], "arn:aws:s3:::"+b.name
	list := []string{"s3:ListBucket", "s3:GetBucketLocation"}
	p.Statement = []statement{{Effect: "Allow", Action: list, Resource: []string{arn}}}
	allow := func(action string, areas []string) {
		s := statement{Effect: "Allow", Action: []string{action}}
		for _, area := range areas {
			s.Resource = append(s.Resource, arn+"/"+b.Area(area).prefix+"*")
		}
		if areas != nil {
			p.Statement = append(p.Statement, s)
		}
	}
	allow("s3:GetObject", slices.Concat(rights.Write, rights.Read))
	allow("s3:PutObject", rights.Write)
	allow("s3:DeleteObject", rights.Delete)
	return p
}

// Grant makes the bucket, with a policy that gives each service its rights under the access key that keyOf returns.
func (b *Bucket) Grant(ctx context.Context, keyOf func(service string) string) error {
	all := Policy{Version: policyVersion}
	for _, service := range slices.Sorted(maps.Keys(ServiceRights)) {
		for _, s := range b.Policy(service).Statement {
			s.Principal = []string{keyOf(service)}
			all.Statement = append(all.Statement, s)
		}
	}
	if err := patiently(ctx, func() error { return b.Prepare(ctx) }); err != nil {
		return err
	}
	policy, _ := json.Marshal(all) // Strings encode.
	return b.wrap(b.client.SetBucketPolicy(ctx, b.name, string(policy)))
}
