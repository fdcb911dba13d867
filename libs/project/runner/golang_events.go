package runner

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/r1/r1/libs/text"
)

// goEvent is a line of go test -json.
type goEvent struct {
	Action, Package, Test, Output, ImportPath, FailedBuild string
	Elapsed                                                float64
}

// goStream follows the events of one run.
type goStream struct {
	*goRun
	// output holds what each running test, each package and each failed build has printed.
	output map[ID]*text.Capture
	stderr text.Capture
}

func (g *goRun) stream() (int, error) {
	s := &goStream{goRun: g, output: map[ID]*text.Capture{}, stderr: text.Capture{Limit: maxOutput}}
	r, w := io.Pipe()
	read := make(chan struct{})
	go func() {
		defer close(read)
		for lines := bufio.NewReader(r); ; {
			line, err := lines.ReadBytes('\n')
			s.line(line)
			if err != nil {
				return
			}
		}
	}()
	exit, err := g.run("go test", w, io.MultiWriter(os.Stderr, &s.stderr))
	w.Close()
	<-read
	if said := s.stderr.String(); exit != 0 && len(g.report.Tests) == 0 && said != "" {
		g.report.Add(Test{ID: ID{Suite: g.relative(".")}, Status: Fail, Output: said})
	}
	return exit, err
}

func (s *goStream) line(line []byte) {
	var e goEvent
	if json.Unmarshal(line, &e) != nil {
		os.Stdout.Write(line)
		// Before Go 1.24, a failed build is reported outside the JSON.
		if f := strings.Fields(string(line)); len(f) == 4 && f[0] == "FAIL" && f[3] == "failed]" {
			s.report.Add(Test{ID: ID{Suite: s.suite(f[1])}, Status: Fail, Output: string(line)})
		}
		return
	}
	id := ID{s.suite(e.Package), e.Test}
	if e.ImportPath != "" {
		id = ID{Suite: "build " + e.ImportPath}
	}
	if s.output[id] == nil && (e.Action == "run" || e.Test == "") {
		s.output[id] = &text.Capture{Limit: maxOutput}
	}
	if out := s.output[id]; out != nil && !strings.HasPrefix(e.Output, "=== ") {
		_, _ = io.WriteString(out, e.Output)
	}
	status := Status(e.Action)
	switch ended := status == Pass || status == Fail || status == Skip; {
	case e.Test == s.test:
		if ended {
			s.report.plant(id.Suite, fateOf(status))
			delete(s.output, id)
		}
		return
	case ended && e.Test != "":
		s.endTest(id, status, e.Elapsed)
	case ended && s.endPackage(id.Suite, e):
		line = []byte(strings.Replace(string(line), `"Action":"fail"`, `"Action":"pass"`, 1))
	}
	if s.asJSON {
		os.Stdout.Write(line)
	} else if e.ImportPath != "" || s.verbose && e.Test != "" {
		fmt.Print(e.Output)
	}
}

func (s *goStream) take(id ID) string {
	defer delete(s.output, id)
	if out := s.output[id]; out != nil {
		return out.String()
	}
	return ""
}

func (s *goStream) endTest(id ID, status Status, seconds float64) {
	t := Test{ID: id, Status: status, Seconds: seconds, Output: s.take(id)}
	if parent, _, nested := strings.Cut(id.Name, "/"); nested {
		t.Parent = parent
	}
	s.report.Add(t)
	if status == Fail && !s.asJSON && !s.verbose {
		fmt.Print(t.Output)
	}
}

// endPackage reports whether only the planted test failed the package.
func (s *goStream) endPackage(suite string, e goEvent) (hidden bool) {
	for _, id := range slices.SortedFunc(maps.Keys(s.output), func(a, b ID) int { return strings.Compare(a.Name, b.Name) }) {
		if id.Suite == suite && id.Name != "" && id.Name != s.test && !strings.HasPrefix(id.Name, "Benchmark") { // The process died during it.
			s.endTest(id, Fail, 0)
		}
	}
	said := s.take(ID{Suite: suite})
	if out := s.output[ID{Suite: "build " + e.FailedBuild}]; out != nil {
		said = out.String() + said
	}
	fate := s.report.Planted[suite]
	failed := slices.ContainsFunc(s.report.Tests, func(t Test) bool { return t.Suite == suite && t.Status == Fail })
	crashed := strings.Contains(said, "panic: ") || strings.Contains(said, "race detected") || strings.Contains(said, "--- FAIL")
	switch {
	case e.Action == "fail" && !failed && (fate != PlantFailed || crashed):
		s.report.Add(Test{ID: ID{Suite: suite}, Status: Fail, Output: said})
	case e.Action == "fail" && !failed:
		hidden, said = true, fmt.Sprintf("ok  \t%s\t%.3fs\n", e.Package, e.Elapsed)
		s.report.Masked = s.report.Masked || s.ownMain[suite]
	case e.Action == "pass" && fate == PlantFailed:
		s.report.plant(suite, PlantIgnored)
	}
	if _, planted := s.dirs[e.Package]; planted && fate == "" && !s.narrowed() && (e.Action == "pass" || failed) {
		s.report.plant(suite, PlantLost)
	}
	if !s.asJSON {
		fmt.Print(said)
	}
	return hidden
}
