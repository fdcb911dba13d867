package detect

import (
	"fmt"
	"testing"

	"github.com/r1/r1/libs/testenv"
)

func TestVersionFiles(t *testing.T) {
	for _, c := range []struct {
		files        files
		folder, want string
	}{
		{files{".nvmrc": "\ufeffv20.11.1\r\n"}, "", "[{node [20.11.1] .nvmrc true}]"},
		{files{".nvmrc": "# for CI\nlts/Iron # until spring\n"}, "", "[{node [20] .nvmrc true}]"},
		{files{".nvmrc": "lts/*\n", ".python-version": "system\n"}, "", "[]"},
		{files{".node-version": "18.x"}, "", "[{node [18] .node-version true}]"},
		{files{".python-version": "3.12\n3.11.7\n"}, "", "[{python [3.12 3.11.7] .python-version true}]"},
		{files{".python-version": "../../x $(id)"}, "", "[]"},
		{files{".tool-versions": "erlang 26\nnodejs 20.1.0 # web\n"}, "", "[{node [20.1.0] .tool-versions true}]"},
		{files{"mise.toml": "[tools]\npython = [{version = '3.9'}, '3.10']"}, "", "[{python [3.9 3.10] mise.toml true}]"},
		{files{".nvmrc": "18", "web/.nvmrc": "20", "api/.nvmrc": "22"}, "web", "[{node [20] web/.nvmrc true}]"},
	} {
		p, err := Detect(t.Context(), treeOf(t, c.files), nil, c.folder)
		if got := fmt.Sprint(p.Versions); err != nil || got != c.want {
			t.Errorf("%v: got %s, %v", c.files, got, err)
		}
	}
}

func TestAnIgnoredVersionFileCountsMost(t *testing.T) {
	p, err := Detect(t.Context(), treeOf(t, files{".tool-versions": "python 3.12\n"}), nil, "")
	checkout := testenv.NewRepo(t, files{".python-version": "3.9\n", ".nvmrc": "20\n"})
	p.PinAsIgnored(checkout.Dir, []string{".python-version"}, "")
	if got := fmt.Sprint(p.Versions); err != nil || got != "[{python [3.9] .python-version true}]" {
		t.Error(got, err)
	}
}
