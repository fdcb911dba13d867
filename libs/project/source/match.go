package source

import (
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// hunk is a run of items that differs between two lists. Either side may be empty.
type hunk struct{ before, after span }

// differences returns the hunks that turn one list into another.
func differences(before, after []string) []hunk {
	// An item that only one side has cannot match. Leaving those out makes a large rewrite cheap.
	oldItems, oldIndexes := alsoIn(before, after)
	newItems, newIndexes := alsoIn(after, before)
	var hunks []hunk
	var oldAt, newAt int
	matched := func(oldIndex, newIndex int) {
		if oldIndex > oldAt || newIndex > newAt {
			hunks = append(hunks, hunk{span{oldAt, oldIndex}, span{newAt, newIndex}})
		}
		oldAt, newAt = oldIndex+1, newIndex+1
	}
	eachCommon(oldItems, newItems, hunk{span{0, len(oldItems)}, span{0, len(newItems)}}, func(i, j int) {
		matched(oldIndexes[i], newIndexes[j])
	})
	matched(len(before), len(after))
	return hunks
}

func alsoIn(items, others []string) (kept []string, indexes []int) {
	present := setOf(others...)
	for i, item := range items {
		if present[item] {
			kept = append(kept, item)
			indexes = append(indexes, i)
		}
	}
	return kept, indexes
}

// eachCommon visits, in order, the pairs of equal items in a part of two lists. The library bounds its search and
// returns the rest as one hunk, so each hunk is searched again.
func eachCommon(before, after []string, part hunk, visit func(i, j int)) {
	if part.before.empty() || part.after.empty() {
		return
	}
	oldBase, newBase := part.before.from, part.after.from
	i, j := oldBase, newBase
	visitUpTo := func(end int) {
		for ; i < end; i, j = i+1, j+1 {
			visit(i, j)
		}
	}
	for _, d := range lcs.DiffLines(before[oldBase:part.before.to], after[newBase:part.after.to]) {
		rest := hunk{span{oldBase + d.Start, oldBase + d.End}, span{newBase + d.ReplStart, newBase + d.ReplEnd}}
		visitUpTo(rest.before.from)
		if rest != part {
			eachCommon(before, after, rest, visit)
		}
		i, j = rest.before.to, rest.after.to
	}
	visitUpTo(part.before.to)
}

// matchOutlines gives units their partners, and flags those that changed. Definitions are matched by name, so that
// moving one changes nothing.
func matchOutlines(before, after *outline) {
	oldMembers, newMembers := membersByDefinition(before), membersByDefinition(after)
	pair(before.root, after.root)
	pairDefinitions(before, after, func(u *unit) string { return u.qualified + " " + u.key })
	pairDefinitions(before, after, func(u *unit) string { return u.qualified })
	pairRenamed(before, after, oldMembers, newMembers)
	for _, u := range after.units {
		if u.isDefinition() && u.partner != nil {
			pairMembers(before, after, oldMembers[u.partner], newMembers[u])
		}
	}
	oldAncestors, newAncestors := pairedAncestors(before), pairedAncestors(after)
	for _, u := range after.units {
		switch {
		case u.role == roleClosure:
		case u.partner == nil || u.key != u.partner.key:
			u.changed = true
		case !u.isDefinition():
			// A statement that moved into or out of a block has changed, though its tokens have not.
			u.changed = newAncestors[u].partner != oldAncestors[u.partner]
		}
		u.definition.holdsChange = u.definition.holdsChange || u.changed
	}
	for _, u := range before.units {
		if survivor := u.definition.partner; survivor != nil && u.partner == nil && u.role != roleClosure {
			survivor.holdsChange = true
		}
	}
}

func pair(old, current *unit) {
	old.partner, current.partner = current, old
}

// membersByDefinition lists the statements and declarations of each definition, at any depth.
func membersByDefinition(o *outline) map[*unit][]*unit {
	members := map[*unit][]*unit{}
	for _, u := range o.units {
		if !u.isDefinition() && u.role != roleClosure {
			members[u.definition] = append(members[u.definition], u)
		}
	}
	return members
}

func unpairedDefinitions(o *outline) []*unit {
	return slices.DeleteFunc(slices.Clone(o.units), func(u *unit) bool { return !u.isDefinition() || u.partner != nil })
}

func pairDefinitions(before, after *outline, identity func(*unit) string) {
	waiting := map[string][]*unit{}
	for _, u := range unpairedDefinitions(before) {
		waiting[identity(u)] = append(waiting[identity(u)], u)
	}
	for _, u := range unpairedDefinitions(after) {
		if queue := waiting[identity(u)]; len(queue) > 0 {
			pair(queue[0], u)
			waiting[identity(u)] = queue[1:]
		}
	}
}

// pairRenamed pairs a new definition with a deleted one if most of their members are the same.
func pairRenamed(before, after *outline, oldMembers, newMembers map[*unit][]*unit) {
	holders := map[string][]*unit{}
	for _, old := range unpairedDefinitions(before) {
		for _, member := range oldMembers[old] {
			holders[member.key] = append(holders[member.key], old)
		}
	}
	for _, u := range unpairedDefinitions(after) {
		votes := map[*unit]int{}
		for _, member := range newMembers[u] {
			queue := holders[member.key]
			for len(queue) > 0 && queue[0].partner != nil {
				queue = queue[1:]
			}
			holders[member.key] = queue
			if len(queue) == 0 {
				continue
			}
			old := queue[0]
			votes[old]++
			if old.role == u.role && 2*votes[old] > max(len(oldMembers[old]), len(newMembers[u])) {
				pair(old, u)
				break
			}
		}
	}
}

func pairMembers(before, after *outline, old, current []*unit) {
	i, j := 0, 0
	for _, h := range differences(keysOf(old), keysOf(current)) {
		for ; i < h.before.from; i, j = i+1, j+1 {
			pair(old[i], current[j])
		}
		pairEdited(before, after, old[i:h.before.to], current[j:h.after.to])
		i, j = h.before.to, h.after.to
	}
	for ; i < len(old); i, j = i+1, j+1 {
		pair(old[i], current[j])
	}
}

func keysOf(units []*unit) []string {
	keys := make([]string, len(units))
	for i, u := range units {
		keys[i] = u.key
	}
	return keys
}

// pairEdited pairs the units of a hunk that look like two versions of one statement.
func pairEdited(before, after *outline, old, current []*unit) {
	const (
		lookahead    = 8
		leastSimilar = 0.4
	)
	for _, u := range old {
		texts := before.texts(u.tokens)
		best, bestScore := -1, leastSimilar
		for j, candidate := range current[:min(lookahead, len(current))] {
			if candidate.role != u.role || candidate.clause != u.clause {
				continue
			}
			if score := similarity(texts, after.texts(candidate.tokens)); score > bestScore {
				best, bestScore = j, score
			}
		}
		if best >= 0 {
			pair(u, current[best])
			current = current[best+1:]
		}
	}
}

// similarity is the share of tokens that two units have in common. The same first token counts for more.
func similarity(a, b []string) float64 {
	if len(a) == 0 || len(b) == 0 {
		return 0
	}
	common, _ := alsoIn(a, b)
	score := float64(len(common)) / float64(max(len(a), len(b)))
	if a[0] == b[0] {
		score += 0.3
	}
	return score
}

// pairedAncestors gives each unit its nearest ancestor that has a partner.
func pairedAncestors(o *outline) map[*unit]*unit {
	ancestors := make(map[*unit]*unit, len(o.units))
	for _, u := range o.units[1:] {
		if u.parent.partner != nil {
			ancestors[u] = u.parent
		} else {
			ancestors[u] = ancestors[u.parent]
		}
	}
	return ancestors
}

// changedTokens returns the tokens of a unit that its partner lacks. If tokens were only deleted, it returns the one
// after the gap.
func (f *File) changedTokens(u *unit) []int {
	if u.partner == nil || u.key == u.partner.key || len(u.tokens) == 0 {
		return u.tokens
	}
	var changed []int
	for _, h := range differences(f.before.texts(u.partner.tokens), f.after.texts(u.tokens)) {
		from := min(h.after.from, len(u.tokens)-1)
		changed = append(changed, u.tokens[from:max(h.after.to, from+1)]...)
	}
	return slices.Compact(changed)
}
