package source

import "slices"

// Touches reports whether the code that a break alters, or a definition or branch around it, has one of some names.
func (b Break) Touches(names map[string]bool) bool {
	for u := b.unit; u != nil; u = u.Parent {
		if slices.ContainsFunc(u.tokens, func(index int) bool { return names[b.file.Tokens[index].Text] }) {
			return true
		}
	}
	return false
}
