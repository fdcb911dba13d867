package checklist

import "github.com/r1/r1/libs/text"

// Lapse is an item that a later version of its plan does not show to be done.
type Lapse struct {
	Item
	Why string `json:"why"`
	// Dropped is true if the plan was edited to make the item go away, and Hollow if it was ticked with no work behind
	// it.
	Dropped bool `json:"dropped,omitempty"`
	Hollow  bool `json:"hollow,omitempty"`
}

// Lapses holds a plan to what it asked for at first. Changed lists the other paths that have changed since then.
func Lapses(first, now Plan, changed []string) (lapses []Lapse) {
	matches := now.Match(first)
	old := map[string]bool{}
	for i, item := range first.Items {
		current := matches[i]
		if current != nil {
			old[current.ID] = true
		}
		if !item.Open() {
			continue
		}
		switch {
		case current == nil:
			lapses = append(lapses, Lapse{item, "was deleted or reworded, which does not complete it", true, false})
		case current.PutOff:
			lapses = append(lapses, Lapse{*current, "is ticked, but says that it was put off", !item.PutOff, false})
		case !current.Ticked:
			lapses = append(lapses, Lapse{*current, "is not done", false, false})
		case len(item.Files) > 0 && Touched(item.Files, changed) == nil:
			why := "is ticked, but nothing has changed in " + text.Some(item.Files, 3)
			lapses = append(lapses, Lapse{*current, why, false, true})
		case len(changed) == 0:
			lapses = append(lapses, Lapse{*current, "is ticked, but only the plan has changed", false, true})
		}
	}
	for _, item := range now.Items {
		if !old[item.ID] && item.Open() {
			lapses = append(lapses, Lapse{item, "is not done", false, false})
		}
	}
	return lapses
}
