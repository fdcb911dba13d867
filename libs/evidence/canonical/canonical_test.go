package canonical

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"
)

var vectors = flag.String("jcs", "", "a folder of more RFC 8785 vectors, in input/ and output/")

func TestCanonicalFollowsTheRFC(t *testing.T) {
	cases := map[string]string{
		`{"b": [1.0, -0, 1e21, 1e-7, 0.000001, 12345678901234567890], "a": null}`: "" +
			`{"a":null,"b":[1,0,1e+21,1e-7,0.000001,12345678901234567000]}`,
		// Keys sort as UTF-16.
		`{"\uffee": 1, "\ud83d\ude80": 2, "z": {"10": 1, "9": 2}}`: "{\"z\":{\"10\":1,\"9\":2}," +
			"\"\U0001F680\":2,\"\uffee\":1}",
		`["<&>\u2028\/\u0001\t\u00e9"]`: "[\"<&>\u2028/\\u0001\\t\u00e9\"]",
	}
	if *vectors != "" {
		inputs, _ := filepath.Glob(*vectors + "/input/*.json")
		t.Logf("%d more vectors", len(inputs))
		if len(inputs) == 0 {
			t.Fail()
		}
		for _, path := range inputs {
			in, _ := os.ReadFile(path)
			out, _ := os.ReadFile(*vectors + "/output/" + filepath.Base(path))
			cases[string(in)] = string(out)
		}
	}
	for in, want := range cases {
		if got, err := Marshal(json.RawMessage(in)); err != nil || string(got) != want {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	}
}
