package packregistry

import (
	"strings"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal"
)

func TestSearchPagesThroughTheLatestLiveVersions(t *testing.T) {
	var x index
	for _, line := range []string{
		"sql-b 1.0.0",
		"sql-b 1.10.0",
		"sql-b 1.2.0",
		"sql-b 2.0.0-rc.1",
		"a 1.0.0 For SQL",
		"sql-a 1.0.0",
		"sql-a 1.1.0",
		"sql-gone 1.0.0",
		"other 1.0.0",
	} {
		f := strings.SplitN(line+" ", " ", 3)
		x.add(journal.Entry{
			Payload: contracts.PackPublished{Pack: contracts.Pack{Name: f[0], Version: f[1]}, Description: f[2]},
		})
	}
	for name, version := range map[string]string{"sql-a": "1.1.0", "sql-gone": "1.0.0"} {
		x.add(journal.Entry{
			Payload: contracts.PackRevoked{Pack: contracts.Pack{Name: name, Version: version}, Reason: "why"},
		})
	}
	for limit := 1; limit <= 4; limit++ {
		var got []string
		for page := x.find("SQL", "", limit); ; page = x.find("SQL", page.Next, limit) {
			for _, v := range page.Packs {
				got = append(got, v.String())
			}
			if page.Next == "" {
				break
			}
		}
		if strings.Join(got, " ") != "sql-a@1.0.0 sql-b@1.10.0 a@1.0.0" {
			t.Errorf("pages of %d give %v", limit, got)
		}
	}
}
