package source

import (
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// hunk is a run of items that differs between two lists. Either side may be empty.
type hunk struct{ before, after Span }

// differences returns the hunks that turn one list into another.
func differences(before, after []string) []hunk {
	// An item that only one side has cannot match. Leaving those out makes a large rewrite cheap.
	oldItems, oldIndexes := alsoIn(before, after)
	newItems, newIndexes := alsoIn(after, before)
	var hunks []hunk
	var oldAt, newAt int
	matched := func(oldIndex, newIndex int) {
		if oldIndex > oldAt || newIndex > newAt {
			hunks = append(hunks, hunk{Span{oldAt, oldIndex}, Span{newAt, newIndex}})
		}
		oldAt, newAt = oldIndex+1, newIndex+1
	}
	eachCommon(oldItems, newItems, hunk{Span{0, len(oldItems)}, Span{0, len(newItems)}}, func(i, j int) {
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
	if part.before.Empty() || part.after.Empty() {
		return
	}
	oldBase, newBase := part.before.From, part.after.From
	i, j := oldBase, newBase
	visitUpTo := func(end int) {
		for ; i < end; i, j = i+1, j+1 {
			visit(i, j)
		}
	}
	for _, d := range lcs.DiffLines(before[oldBase:part.before.To], after[newBase:part.after.To]) {
		rest := hunk{Span{oldBase + d.Start, oldBase + d.End}, Span{newBase + d.ReplStart, newBase + d.ReplEnd}}
		visitUpTo(rest.before.From)
		if rest != part {
			eachCommon(before, after, rest, visit)
		}
		i, j = rest.before.To, rest.after.To
	}
	visitUpTo(part.before.To)
}

// matchOutlines gives units their partners, and flags those that changed. Definitions are matched by name, so that
// moving one changes nothing.
func matchOutlines(before, after *Outline) {
	oldMembers, newMembers := membersByDefinition(before), membersByDefinition(after)
	pair(before.Root, after.Root)
	pairDefinitions(before, after, func(u *Unit) string { return u.qualified + " " + u.Key })
	pairDefinitions(before, after, func(u *Unit) string { return u.qualified })
	pairRenamed(before, after, oldMembers, newMembers)
	for _, u := range after.units {
		if u.IsDefinition() && u.partner != nil {
			pairMembers(before, after, oldMembers[u.partner], newMembers[u])
		}
	}
	oldAncestors, newAncestors := pairedAncestors(before), pairedAncestors(after)
	for _, u := range after.units {
		switch {
		case u.Role == RoleClosure:
		case u.partner == nil || u.Key != u.partner.Key:
			u.changed = true
		case !u.IsDefinition():
			// A statement that moved into or out of a block has changed, though its tokens have not.
			u.changed = newAncestors[u].partner != oldAncestors[u.partner]
		}
		u.definition.holdsChange = u.definition.holdsChange || u.changed
	}
	for _, u := range before.units {
		if survivor := u.definition.partner; survivor != nil && u.partner == nil && u.Role != RoleClosure {
			survivor.holdsChange = true
		}
	}
}

func pair(old, current *Unit) {
	old.partner, current.partner = current, old
}

// membersByDefinition lists the statements and declarations of each definition, at any depth.
func membersByDefinition(o *Outline) map[*Unit][]*Unit {
	members := map[*Unit][]*Unit{}
	for _, u := range o.units {
		if !u.IsDefinition() && u.Role != RoleClosure {
			members[u.definition] = append(members[u.definition], u)
		}
	}
	return members
}

func unpairedDefinitions(o *Outline) []*Unit {
	return slices.DeleteFunc(slices.Clone(o.units), func(u *Unit) bool { return !u.IsDefinition() || u.partner != nil })
}

func pairDefinitions(before, after *Outline, identity func(*Unit) string) {
	waiting := map[string][]*Unit{}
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
func pairRenamed(before, after *Outline, oldMembers, newMembers map[*Unit][]*Unit) {
	holders := map[string][]*Unit{}
	for _, old := range unpairedDefinitions(before) {
		for _, member := range oldMembers[old] {
			holders[member.Key] = append(holders[member.Key], old)
		}
	}
	for _, u := range unpairedDefinitions(after) {
		votes := map[*Unit]int{}
		for _, member := range newMembers[u] {
			queue := holders[member.Key]
			for len(queue) > 0 && queue[0].partner != nil {
				queue = queue[1:]
			}
			holders[member.Key] = queue
			if len(queue) == 0 {
				continue
			}
			old := queue[0]
			votes[old]++
			if old.Role == u.Role && 2*votes[old] > max(len(oldMembers[old]), len(newMembers[u])) {
				pair(old, u)
				break
			}
		}
	}
}

func pairMembers(before, after *Outline, old, current []*Unit) {
	i, j := 0, 0
	for _, h := range differences(keysOf(old), keysOf(current)) {
		for ; i < h.before.From; i, j = i+1, j+1 {
			pair(old[i], current[j])
		}
		pairEdited(before, after, old[i:h.before.To], current[j:h.after.To])
		i, j = h.before.To, h.after.To
	}
	for ; i < len(old); i, j = i+1, j+1 {
		pair(old[i], current[j])
	}
}

func keysOf(units []*Unit) []string {
	keys := make([]string, len(units))
	for i, u := range units {
		keys[i] = u.Key
	}
	return keys
}

// pairEdited pairs the units of a hunk that look like two versions of one statement.
func pairEdited(before, after *Outline, old, current []*Unit) {
	const (
		lookahead    = 8
		leastSimilar = 0.4
	)
	for _, u := range old {
		texts := before.texts(u.tokens)
		best, bestScore := -1, leastSimilar
		for j, candidate := range current[:min(lookahead, len(current))] {
			if candidate.Role != u.Role || candidate.Clause != u.Clause {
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
func pairedAncestors(o *Outline) map[*Unit]*Unit {
	ancestors := make(map[*Unit]*Unit, len(o.units))
	for _, u := range o.units[1:] {
		if u.Parent.partner != nil {
			ancestors[u] = u.Parent
		} else {
			ancestors[u] = ancestors[u.Parent]
		}
	}
	return ancestors
}

// changedTokens returns the tokens of a unit that its partner lacks. If tokens were only deleted, it returns the one
// after the gap.
func (f *Change) changedTokens(u *Unit) []int {
	if u.partner == nil || u.Key == u.partner.Key || len(u.tokens) == 0 {
		return u.tokens
	}
	var changed []int
	for _, h := range differences(f.before.texts(u.partner.tokens), f.after.texts(u.tokens)) {
		from := min(h.after.From, len(u.tokens)-1)
		changed = append(changed, u.tokens[from:max(h.after.To, from+1)]...)
	}
	return slices.Compact(changed)
}
