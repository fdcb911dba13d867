package source_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/r1/r1/libs/testenv"
)

// program is a file in testdata that prints its results. Each statement that does not run has the comment "unrun".
type program struct {
	file, savedAs string
	needs         []string
	command       string
	// breaks is how many of the first breaks are tried.
	breaks int
}

var programs = []program{
	{"program.go.txt", "main.go", []string{"go"}, "go run main.go", 2},
	{"program.py", "main.py", []string{"python3"}, "python3 main.py", 3},
	{"program.js", "main.cjs", []string{"node"}, "node main.cjs", 1},
	{"program.js", "main.mjs", []string{"node"}, "node main.mjs", 1},
	{"program.rs", "main.rs", []string{"rustc"}, "rustc --edition 2021 main.rs && ./main", 2},
	{"Program.java", "Program.java", []string{"javac", "java"}, "java -XX:TieredStopAtLevel=1 Program.java", 1},
	{"program.rb", "main.rb", []string{"ruby"}, "ruby -w main.rb", 3},
	{"program.php", "main.php", []string{"php"}, "php main.php", 2},
	{"program.c.txt", "main.c", []string{"gcc"}, "gcc -std=c89 -pedantic -Wall -Wextra -Werror main.c && ./a.out", 1},
	{"program.cc.txt", "main.cc", []string{"g++"}, "g++ -std=c++17 -pedantic -Wall -Werror main.cc && ./a.out", 2},
	{"program.sh", "main.sh", []string{"bash"}, "bash main.sh", 3},
}

func (p program) read(t testing.TB) []byte {
	t.Helper()
	src, err := os.ReadFile(filepath.Join("testdata", p.file))
	if err != nil {
		t.Fatal(err)
	}
	return src
}

// run fails the test if the program does not compile, or crashes.
func (p program) run(t *testing.T, src []byte) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-c", p.command)
	command.Dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(command.Dir, p.savedAs), src, 0o600); err != nil {
		t.Fatal(err)
	}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", p.command, err, output, src)
	}
	return string(output)
}

func TestRealPrograms(t *testing.T) {
	for _, p := range programs {
		t.Run(p.savedAs, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, p.needs...)
			src := p.read(t)
			want := p.run(t, src)
			checkMarks(t, p, src, want)
			checkBreaks(t, p, src, want)
		})
	}
}

func checkMarks(t *testing.T, p program, src []byte, want string) {
	const first = 40
	dir := filepath.Join(t.TempDir(), `it's "odd" \ 100% $é`)
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	file := languages.Compare(p.savedAs, nil, src)
	if got := p.run(t, file.Marked(dir, first)); got != want {
		t.Errorf("the marked program printed\n%s\nwant\n%s", got, want)
	}
	lines := strings.Split(string(src), "\n")
	for i, statement := range file.Statements {
		_, err := os.Stat(filepath.Join(dir, strconv.Itoa(first+i)))
		line := lines[statement.Line-1]
		if ran := err == nil; ran == strings.Contains(line, "unrun") || !statement.Markable {
			t.Errorf("ran = %v, markable = %v: %s", ran, statement.Markable, line)
		}
	}
}

// lineNumber matches what a program prints about its own lines, which only marks have to keep.
var lineNumber = regexp.MustCompile(`line \d+`)

func checkBreaks(t *testing.T, p program, src []byte, want string) {
	output := func(src []byte) string { return lineNumber.ReplaceAllString(p.run(t, src), "") }
	want = lineNumber.ReplaceAllString(want, "")
	for _, b := range languages.Compare(p.savedAs, nil, src).Breaks()[:p.breaks] {
		if got := output(b.Harmless()); got != want {
			t.Errorf("the harmless twin of %s on line %d printed\n%s\nwant\n%s", b.What, b.Line, got, want)
		}
		isUnrun := bytes.Contains(bytes.Split(src, []byte("\n"))[b.Line-1], []byte("unrun"))
		if got := output(b.Broken()); got == want && !isUnrun {
			t.Errorf("%s on line %d changed nothing", b.What, b.Line)
		}
	}
}

func TestMarksThatCannotBeWrittenAreSilent(t *testing.T) {
	for _, p := range programs {
		if !slices.Contains([]string{"python3", "node", "bash", "ruby", "php"}, p.needs[0]) {
			continue
		}
		t.Run(p.savedAs, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, p.needs...)
			src := p.read(t)
			marked := languages.Compare(p.savedAs, nil, src).Marked(filepath.Join(t.TempDir(), "missing"), 0)
			if got, want := p.run(t, marked), p.run(t, src); got != want {
				t.Errorf("the marked program printed\n%s\nwant\n%s", got, want)
			}
		})
	}
}
