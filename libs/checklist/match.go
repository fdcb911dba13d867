package checklist

import (
	"slices"
	"strings"
	"unicode"
)

// Match returns, for each item of an earlier version, the item here that has its words, whatever its box shows.
// That is nil where there is none. Plans repeat items such as "Run the tests", so none here stands for two.
func (p Plan) Match(earlier Plan) []*Item {
	free := slices.Concat(p.Items, p.holders)
	words, alike := make([]string, len(free)), map[string][]int{}
	for j, item := range free {
		words[j] = wording(item.Text)
		first, _, _ := strings.Cut(words[j], " ")
		alike[first] = append(alike[first], j)
	}
	matches, taken := make([]*Item, len(earlier.Items)), make([]bool, len(free))
	for _, need := range []struct{ whole, group bool }{{true, true}, {false, true}, {true, false}, {false, false}} {
		for i, item := range earlier.Items {
			if matches[i] != nil {
				continue
			}
			said := wording(item.Text)
			first, _, _ := strings.Cut(said, " ")
			for _, j := range alike[first] {
				sameWords := words[j] == said || !need.whole && strings.HasPrefix(words[j], said)
				if !taken[j] && sameWords && (!need.group || slices.Equal(free[j].Group, item.Group)) {
					matches[i], taken[j] = &free[j], true
					break
				}
			}
		}
	}
	return matches
}

// wording returns an item's words without their markup, each with a space after it.
func wording(s string) string {
	isMarkup := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(s), isMarkup), " ") + " "
}
