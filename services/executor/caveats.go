package executor

import (
	"encoding/json"
	"slices"

	"github.com/r1/r1/services/executor/caveat"
)

// caveatList is an argument of done. Models often give one string where a list is asked for, so that will do.
type caveatList []string

// UnmarshalJSON takes a string or a list of them.
func (list *caveatList) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*list = caveatList{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(list))
}

// caveats returns those that the implementer gave, and those in its summary. They go into the log and the receipt
// whole, so credentials are taken out first.
func (a *assignment) caveats(summary string, given []string) []string {
	given = slices.Clone(given)
	for i, said := range given {
		given[i] = a.Blobs.Held.RedactText(said)
	}
	return caveat.Collect(given, a.Blobs.Held.RedactText(summary))
}
