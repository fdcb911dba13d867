package workspace

import (
	"testing"
)

func TestGrantedValuesNameEndpointsAsTheSandboxHasThem(t *testing.T) {
	forwards := []forward{
		{"127.0.1.1:5432", "postgres:5432"}, {"127.0.1.2:10080", "search.example:80"},
		{"127.0.1.3:6379", "dev.example:6379"},
	}
	for value, want := range map[string]string{
		"A=dev.example:6379,dev.example:6379":          "A=127.0.1.3:6379,127.0.1.3:6379",
		"A=dev.example\nB=my.dev.example\n":            "A=127.0.1.3\nB=my.dev.example\n",
		"A=http://search.example/x":                    "A=http://127.0.1.2:10080/x",
		"PGHOST=postgres\r\nPGUSER=postgres":           "PGHOST=127.0.1.1\r\nPGUSER=postgres",
		"A=postgres://postgres:pw@postgres/postgres":   "A=postgres://postgres:pw@127.0.1.1/postgres",
		"A=postgres://postgres@postgres:5432/postgres": "A=postgres://postgres@127.0.1.1:5432/postgres",
	} {
		if got := readdress(value, forwards); got != want {
			t.Errorf("%q became %q", value, got)
		}
	}
}
