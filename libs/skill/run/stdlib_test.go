package run

import (
	"strings"
	"testing"

	"github.com/r1/r1/libs/skill/graph"
)

// examples holds, for each function, inputs and results in turn. An empty result is an error.
var examples = map[string][]string{
	"echo":     {`{"a": [1]}`, `{"a":[1]}`},
	"upper":    {`"é1"`, `"É1"`},
	"lower":    {`"É1"`, `"é1"`},
	"trim":     {`" a b\r\n"`, `"a b"`},
	"lines":    {`"a\r\n\nb"`, `["a","","b"]`, `""`, `[]`},
	"sha256":   {`"abc"`, `"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"`},
	"base64":   {`"fo"`, `"Zm8="`},
	"split":    {`{"text": "a,,b", "separator": ","}`, `["a","","b"]`},
	"contains": {`{"text": "abc", "part": "bc"}`, `true`, `{"text": "bc", "part": "abc"}`, `false`},
	"replace":  {`{"text": "a.a", "old": "a", "new": "$1"}`, `"$1.$1"`},
	"join":     {`{"items": ["a", "b"], "separator": ", "}`, `"a, b"`},
	"regex_match": {
		`{"pattern": "^a.c$", "text": "abc"}`,
		`true`,
		`{"pattern": "^b", "text": "abc"}`,
		`false`,
		`{"pattern": "(", "text": ""}`,
		``,
	},
	"regex_replace":  {`{"pattern": "(a)(b)", "text": "abab", "new": "$2$1"}`, `"baba"`},
	"regex_find_all": {`{"pattern": "(\\w)=\\d", "text": "a=1 b=2"}`, `[["a=1","a"],["b=2","b"]]`},
	"json_encode":    {`{"b": 1, "a": "x"}`, `"{\"a\":\"x\",\"b\":1}"`},
	"json_decode":    {`"\ufeff[9007199254740993]"`, `[9007199254740993]`, `"{"`, ``},
	"parse_number":   {`" 1.5\n"`, `1.5`, `"NaN"`, ``, `"one"`, ``},
	"length":         {`"né"`, `2`, `[1, 2, 3]`, `3`, `{"a": 1}`, `1`},
	"reverse":        {`[1, 2, 3]`, `[3,2,1]`},
	"first":          {`["a", "b"]`, `"a"`, `[]`, `null`},
	"unique":         {`[2, 1, 2]`, `[2,1]`},
	"sort":           {`[10, 9, -1.5]`, `[-1.5,9,10]`, `["9", "10"]`, `["10","9"]`},
	"flatten":        {`[[1], [], [2, 3]]`, `[1,2,3]`},
	"sum":            {`[1, 2.5]`, `3.5`, `[]`, `0`, `[9223372036854775807, 1]`, ``},
	"add":            {`{"a": 9007199254740992, "b": 1}`, `9007199254740993`},
	"subtract":       {`{"a": 1, "b": 2.5}`, `-1.5`},
	"multiply":       {`{"a": 3, "b": -4}`, `-12`, `{"a": 4294967296, "b": 4294967296}`, ``},
	"divide":         {`{"a": 1, "b": 4}`, `0.25`, `{"a": 1, "b": 0}`, ``},
	"round":          {`{"number": 2.345678, "digits": 2}`, `2.35`},
}

func TestEachFunctionGivesItsResult(t *testing.T) {
	for name, f := range Functions {
		name, standard := strings.CutPrefix(name, "stdlib:")
		if standard && examples[name] == nil {
			t.Errorf("%s has no example", name)
		}
		for rest := examples[name]; len(rest) > 0; rest = rest[2:] {
			input, err := graph.Decode([]byte(rest[0]))
			if err != nil {
				t.Fatal(err)
			}
			got := ""
			if result, err := f.Call(input); err == nil {
				got = string(graph.Encode(result.(graph.Record)["value"]))
			}
			if got != rest[1] {
				t.Errorf("%s of %s: got %q, want %q", name, rest[0], got, rest[1])
			}
		}
	}
}
