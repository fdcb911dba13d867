package node

import "testing"

func TestInstallRecordsKeepTheirPackagesAndLoseTheirTokens(t *testing.T) {
	const revision = "#9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
	for _, c := range []struct{ record, want string }{{
		`"https://npm.example/aB3dE5fG7h/jsonwebtoken/-/jsonwebtoken-9.0.2.tgz",`,
		`"https://npm.example/withheld-by-r1/jsonwebtoken/-/jsonwebtoken-9.0.2.tgz",`,
	}, {
		`"https://npm.example/@aws/secrets-x/-/secrets-x-1.tgz?sig=abc"`,
		`"https://npm.example/@aws/secrets-x/-/secrets-x-1.tgz"`,
	}, {
		`"git+https://me:secret@git.example/a/b.git` + revision + `"`,
		`"git+https://git.example/a/b.git` + revision + `"`,
	}, {
		"registries:\n  default: https://me:secret@npm.example/\n",
		"registries:\n  default: https://npm.example/\n",
	}} {
		if got := cleanRegistries(c.record); got != c.want {
			t.Errorf("%s became %s", c.record, got)
		}
	}
}
