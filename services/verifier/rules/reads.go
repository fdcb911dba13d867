package rules

import (
	"path"
	"strings"

	"github.com/r1/r1/libs/text/lazy"
)

var (
	// readCall matches the ways in which a test gets a file's text, such as "open(" and "fs.readFileSync(".
	readCall = lazy.Regexp(`\b(open|read_\w+|[rR]ead(File|String|All)\w*|include_str|grep|cat)\b`)
	// importLine matches "import a from './a.json'" and "const a = require('./a.json')".
	importLine = lazy.Regexp(`^\s*import\b|\bfrom ['"]|\brequire\(`)
)

// ReadsFile reports whether some code of tests takes the content of a file, and does not just import or name it.
func ReadsFile(code, file string) bool {
	reads := readCall.MatchString(code)
	for line := range strings.Lines(code) {
		if !strings.Contains(line, path.Base(file)) {
			continue
		}
		imports := importLine.MatchString(line)
		if imports && path.Ext(file) == ".json" || !imports && reads {
			return true
		}
	}
	return false
}
