package missionfile

import (
	"github.com/goccy/go-yaml/ast"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/mission/grant"
)

// grants returns the keys that add to a mission's grants.
func (r *reader) grants(all *contracts.Grants) fields {
	keys := fields{}
	for _, kind := range grant.Kinds {
		keys[kind.Key] = func(list ast.Node) {
			for _, item := range r.items(list) {
				g := grant.Grant{Kind: kind, Name: r.grantName(kind, item)}
				if err := kind.Vet(g.Name); err != nil {
					r.fault(item, "%v", err)
				}
				*all = grant.Join(*all, grant.Of(g))
			}
		}
	}
	return keys
}

func (r *reader) grantName(kind *grant.Kind, item ast.Node) string {
	if _, object := r.value(item).(*ast.MappingNode); !object || kind != grant.Registry {
		return r.text(item)
	}
	var url, token string
	r.mapping(item, fields{"url": func(n ast.Node) { url = r.text(n) }, "token": func(n ast.Node) { token = r.text(n) }})
	return url + "=" + token
}
