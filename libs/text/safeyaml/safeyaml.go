// Package safeyaml reads YAML that a stranger may have written. The library follows aliases without limit, so a few
// lines that each repeat the last could keep it busy for ever.
package safeyaml

import (
	"errors"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// maxNodes is far above the size of any real file, with its aliases written out.
const maxNodes = 200_000

// ErrTooLarge is the error for a file with more nodes than that.
var ErrTooLarge = errors.New("with its aliases written out, the YAML is too large")

// Unmarshal is the library's, for a file of a bounded size.
func Unmarshal(data []byte, into any, options ...yaml.DecodeOption) error {
	file, err := parser.ParseBytes(data, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return err
	}
	c := &counter{sizes: map[string]int{}}
	for _, document := range file.Docs {
		ast.Walk(c, document)
	}
	if c.nodes > maxNodes {
		return ErrTooLarge
	}
	return yaml.UnmarshalWithOptions(data, into, options...)
}

// counter adds up nodes. An alias counts for as many as its anchor has.
type counter struct {
	nodes int
	sizes map[string]int
}

func (c *counter) Visit(node ast.Node) ast.Visitor {
	if c.nodes > maxNodes {
		return nil
	}
	c.nodes++
	switch n := node.(type) {
	case *ast.AliasNode:
		c.nodes += c.sizes[n.Value.GetToken().Value]
	case *ast.AnchorNode:
		before := c.nodes
		ast.Walk(c, n.Value)
		c.sizes[n.Name.GetToken().Value] = c.nodes - before
		return nil
	}
	return c
}
