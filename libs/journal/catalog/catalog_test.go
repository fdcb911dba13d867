package catalog

import (
	"encoding/json"
	"testing"

	"github.com/r1/r1/contracts"
	"github.com/r1/r1/libs/journal/bus"
)

func TestAReceiptThatWasLoggedTwiceIsListedOnce(t *testing.T) {
	c := New(nil, "")
	c.restore(saved{})
	for _, logged := range []contracts.ReceiptLogged{
		{Events: 5, Receipt: "first"}, {Events: 9, Receipt: "unsealed"}, {Events: 9, Receipt: "second"},
	} {
		logged.Mission = "m"
		data, _ := json.Marshal(logged)
		event, _ := json.Marshal(contracts.Event{Type: logged.EventType(), Data: data})
		c.note(bus.Record{Data: event})
	}
	if got := c.entry("m").Endings; len(got) != 2 || got[0].Digest != "first" || got[1].Digest != "second" {
		t.Errorf("got %+v", got)
	}
}
