package missionfile

import (
	"fmt"

	"github.com/goccy/go-yaml/ast"

	"github.com/r1/r1/libs/receipt/envelope"
)

// ParsePolicy reads a policy for receipts. An unknown key is an error, so that a misspelt demand is never dropped.
func ParsePolicy(path string, data []byte) (p envelope.Policy, err error) {
	r, root, err := open(path, data)
	if err != nil {
		return p, err
	}
	if root == nil {
		return p, fmt.Errorf("%s:1: the policy is empty; list what a receipt must show, such as checks: [make test]", path)
	}
	given := func(n ast.Node) string {
		if r.text(n) == "" {
			r.fault(n, "this needs a value")
		}
		return r.text(n)
	}
	r.mapping(root, fields{
		"version": func(n ast.Node) {
			if r.count(n) > 1 {
				r.fault(n, "this r1 reads policies of version 1; upgrade it")
			}
		},
		"repository":         func(n ast.Node) { p.Repository = given(n) },
		"base":               func(n ast.Node) { p.Base = given(n) },
		"checks":             func(n ast.Node) { p.Checks = r.texts(n, nil) },
		"setup":              func(n ast.Node) { p.Setup = r.texts(n, nil) },
		"images":             func(n ast.Node) { p.Images = r.texts(n, nil) },
		"no_overrides":       func(n ast.Node) { p.NoOverrides = r.truth(n) },
		"failing_to_passing": func(n ast.Node) { p.FailingToPassing = r.truth(n) },
		"goal_shown":         func(n ast.Node) { p.GoalShown = r.truth(n) },
		"all_lines_run":      func(n ast.Node) { p.AllLinesRun = r.truth(n) },
		"examined":           func(n ast.Node) { p.Examined = r.truth(n) },
		"isolation": func(n ast.Node) {
			r.mapping(n, fields{
				"sandbox":     func(n ast.Node) { p.Sandbox = r.texts(n, nil) },
				"network":     func(n ast.Node) { p.Network = r.texts(n, nil) },
				"key_custody": func(n ast.Node) { p.KeyCustody = r.texts(n, nil) },
			})
		},
	})
	return p, r.err()
}
