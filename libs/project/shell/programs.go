package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// launchers run the program that follows their own options.
var launchers = []string{"command", "env", "exec", "nice", "nohup", "time", "timeout", "xargs"}

// Programs lists the programs that a command starts by a literal name. A file that it only mentions is none of them.
func Programs(command string) (names []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			return true
		}
		for _, arg := range call.Args {
			word := arg.Lit()
			isOption := word != "" && (strings.ContainsAny(word[:1], "-0123456789") || strings.Contains(word, "="))
			if isOption || slices.Contains(launchers, word) {
				continue
			}
			if word != "" {
				names = append(names, word)
			}
			break
		}
		return true
	})
	return names
}
