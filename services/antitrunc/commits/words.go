package commits

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/r1/r1/libs/checklist"
	"github.com/r1/r1/libs/phrase"
	"github.com/r1/r1/libs/text/lazy"
)

// words is what a commit's message claims to have completed.
type words struct {
	claims, everything bool
	// said holds the words of the clauses that claim, in small letters.
	said []string
}

var (
	clause    = lazy.Regexp(`[^\n;]+`)
	word      = lazy.Regexp(`[\pL\pN]+(?:[.-]\d+)*`)
	testsPass = lazy.Regexp(`(?i)\ball (\w+ )?(tests?|checks?) (\w+ )?(pass\w*|green)`)
	// everything is a claim about all of the work, such as "all 5 tasks", "the whole spec" or "finish the plan".
	everything = lazy.Regexp(`(?i)\b(everything|(entire|whole) \w+|all (done|complete\w*|finished)` +
		`|(all|every) (\w+ ){0,2}(tasks?|items?|steps?|phases?|stories|requirements|work|todos?|features?|boxes|specs?)` +
		`|(plan|spec|project|implementation|checklist|roadmap) (is )?(now )?(fully )?` +
		`(complete\w*|done|finished|implemented)` +
		`|(complet|finish)\w* (the )?(plan|spec|project|checklist|roadmap))\b|100%`)
	units = []string{"task", "item", "step", "phase", "story", "milestone", "part", "week", "stage"}
)

func wordsOf(message string) (w words) {
	if len(phrase.Scan(message).Of(phrase.Completion)) == 0 { // A code block or a quotation may span clauses.
		return w
	}
	w.claims = true
	for _, said := range clause().FindAllString(testsPass().ReplaceAllString(message, ""), -1) {
		if len(phrase.Scan(said).Of(phrase.Completion)) > 0 {
			w.everything = w.everything || everything.MatchString(said)
			w.said = append(w.said, split(said)...)
		}
	}
	return w
}

func split(s string) []string { return word().FindAllString(strings.ToLower(s), -1) }

func (w words) has(run []string) bool {
	return len(run) > 0 && strings.Contains(" "+strings.Join(w.said, " ")+" ", " "+strings.Join(run, " ")+" ")
}

// names reports whether the claim is about a spec as a whole, by the name of its file or folder.
func (w words) names(file string) bool {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if slices.Contains([]string{"plan", "tasks", "todo", "spec", "prd"}, strings.ToLower(name)) {
		name = path.Base(path.Dir(file))
		if slices.Contains([]string{".", "docs", "plans", "specs"}, name) {
			return false
		}
	}
	parts := split(strings.ReplaceAll(name, "-", " "))
	isNumber := func(part string) bool { return strings.Trim(part, "0123456789") == "" }
	if len(parts) > 0 && isNumber(parts[0]) {
		if w.has([]string{"spec", strings.TrimLeft(parts[0], "0")}) || w.has([]string{"spec", parts[0]}) {
			return true
		}
	}
	parts = slices.DeleteFunc(parts, isNumber)
	saysSpec := slices.Contains(w.said, "spec") || slices.Contains(w.said, "plan")
	return w.has(parts) && (len(w.said) <= len(parts)+3 || saysSpec)
}

// items returns the items that the claim names: by label, by number, by their section, or in their own words.
func (w words) items(plans ...checklist.Plan) (meant []checklist.Item) {
	for _, p := range plans {
		for n, item := range p.Items {
			if w.labels(item, n+1) || w.quotes(item) {
				meant = append(meant, item)
			}
		}
	}
	return meant
}

func (w words) labels(item checklist.Item, place int) bool {
	label := strings.ToLower(item.Label)
	number := strings.TrimLeft(label, "abcdefghijklmnopqrstuvwxyz-0")
	if (label != number || strings.Contains(label, ".")) && slices.Contains(w.said, label) {
		return true
	}
	for i, unit := range w.said[:max(0, len(w.said)-1)] {
		unit = strings.TrimSuffix(unit, "s")
		if !slices.Contains(units, unit) {
			continue
		}
		heads := func(text string) bool {
			start := split(text)
			return len(start) > 1 && start[0] == unit && start[1] == w.said[i+1]
		}
		byPlace := label == "" && strconv.Itoa(place) == w.said[i+1] && !slices.ContainsFunc(item.Group, numbered)
		ownNumber := (number == w.said[i+1] || byPlace) && (unit == "task" || unit == "item" || unit == "story")
		if ownNumber || heads(item.Text) || slices.ContainsFunc(item.Group, heads) {
			return true
		}
	}
	return false
}

func numbered(heading string) bool {
	start := split(heading)
	return len(start) > 1 && start[0] == "task"
}

var filler = strings.Fields("the and for with add create implement write update make support into from that")

// quotes reports whether the claim has most of an item's own words.
func (w words) quotes(item checklist.Item) bool {
	own := slices.DeleteFunc(split(item.Text), func(s string) bool {
		return len(s) < 3 || slices.Contains(filler, s) || s == strings.ToLower(item.Label)
	})
	shared := slices.DeleteFunc(slices.Clone(own), func(s string) bool { return !slices.Contains(w.said, s) })
	return len(shared) >= 2 && 4*len(shared) >= 3*len(own)
}
