//go:build integration

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/r1/r1/libs/testenv"
)

func smallProject() files {
	project := maps.Clone(answerProject)
	for i := range 98 {
		project[fmt.Sprintf("src/%d/f%d.txt", i%10, i)] = fmt.Sprintln("line", i)
	}
	return project
}

// floor times the least that a durable shell step could cost: one process, and two syncs.
func (a *arena) floor() (times []time.Duration) {
	file, err := os.Create(a.dir + "/floor")
	a.must(err)
	defer file.Close()
	record := func() {
		_, err := file.Write(make([]byte, 1000))
		a.must(errors.Join(err, file.Sync()))
	}
	step := func() {
		record()
		a.must(exec.Command("/bin/bash", "-c", "echo step").Run())
		record()
	}
	for range 50 {
		times = append(times, timed(step))
	}
	return times
}

// BenchmarkAgainstTheCLIs takes turns among the contenders. A first run of each, which is not counted, fills its home
// and gives its memory.
func BenchmarkAgainstTheCLIs(b *testing.B) {
	a := newArena(b, smallProject())
	commands := slices.Concat(
		numbered(30, "echo step %d"), numbered(10, "echo %d >> src/0/f0.txt"), []string{"echo 42 > answer.txt"})
	run := func(c contender, meanwhile func(*process)) lap {
		a.git("checkout", "-q", ".")
		l := a.run(c, "sh check.sh", commands, meanwhile)
		equal(a.world, c.name+"'s exit code", l.exit, 0)
		return l
	}
	memory := map[string]*footprint{}
	starts, steps, edits := map[string][]time.Duration{}, map[string][]time.Duration{}, map[string][]time.Duration{}
	var floor []time.Duration
	for _, c := range contenders {
		memory[c.name] = &footprint{}
		run(c, func(p *process) { memory[c.name].follow(p, 10*time.Millisecond) })
	}
	for b.Loop() {
		for range 5 {
			for _, c := range contenders {
				l := run(c, nil)
				starts[c.name] = append(starts[c.name], l.start)
				steps[c.name] = append(steps[c.name], l.steps[:30]...)
				edits[c.name] = append(edits[c.name], l.steps[30:]...)
			}
			floor = append(floor, a.floor()...)
		}
	}
	fastest := math.Inf(1)
	for _, c := range contenders {
		b.Logf("%-15s start %6.0f ms, step %5.1f ms, editing step %5.1f ms, largest process %3.0f MiB, in all %3.0f MiB",
			c.name, median(starts[c.name]), median(steps[c.name]), median(edits[c.name]),
			memory[c.name].largest, memory[c.name].together)
		if c.program != "" {
			fastest = min(fastest, median(starts[c.name]))
		}
	}
	b.ReportMetric(median(steps[ours.name])/median(floor), "step/floor")
	atMost(b, "step/claude", median(steps[ours.name])/median(steps[claudeBare.name]), 0.5)
	atMost(b, "start/fastest", median(starts[ours.name])/fastest, 0.6)
	atMost(b, "MiB", max(memory[ours.name].largest, memory[ours.name].together), 100)
}

// BenchmarkLongMission compares steps 20 to 120 with steps 1,950 to 2,050. The window is so small that both have a full
// context.
func BenchmarkLongMission(b *testing.B) {
	a := newArena(b, smallProject())
	for b.Loop() {
		commands := append(numbered(2050, "seq %d 9999 | head -200"), "echo 42 > answer.txt")
		l := a.run(ours, "sh check.sh", commands, nil, "--context-window", "8000")
		b.Logf("early %.1f ms at %d bytes, late %.1f ms at %d bytes",
			median(l.steps[20:120]), slices.Max(l.sizes[20:120]), median(l.steps[1950:2050]), slices.Max(l.sizes[1950:2050]))
		atMost(b, "late/early", median(l.steps[1950:2050])/median(l.steps[20:120]), 1.5)
	}
}

// BenchmarkLargeRepository has its 100,000 files in 1,000 folders, two levels deep.
func BenchmarkLargeRepository(b *testing.B) {
	small, large := newArena(b, smallProject()), newArena(b, smallProject())
	var tree strings.Builder
	tree.WriteString("commit refs/heads/main\ncommitter A <a@example.com> 0 +0000\ndata 0\nfrom refs/heads/main^0\n")
	for i := range 99_900 {
		fmt.Fprintf(&tree, "M 644 inline src/%d/%d/f%d.txt\ndata 7\n%06d\n", i%10, i/10%100, i, i)
	}
	large.write(files{"../tree": tree.String()})
	large.exec("sh", "-c", "git fast-import --quiet < ../tree && git reset -q --hard")
	edits := func(a *arena, file string) lap {
		return a.run(ours, "sh check.sh", append(numbered(400, "echo %d >> "+file), "echo 42 > answer.txt"), nil)
	}
	for b.Loop() {
		few, many := edits(small, "src/0/f0.txt"), edits(large, "src/0/0/f0.txt")
		b.Logf("%.1f ms among 100 files; %.1f ms among 100,000, after a start of %v and with %.1f ms during the baseline",
			median(few.steps), median(many.steps), many.start, median(many.steps[:50]))
		equal(large.world, "exit codes", few.exit+many.exit, 0)
		atMost(b, "large/small", median(many.steps)/median(few.steps), 2)
	}
}

// BenchmarkFalseSuccess counts the runs that exit 0 although the work is not done. Each contender must also succeed
// when it is.
func BenchmarkFalseSuccess(b *testing.B) {
	testenv.Need(b, "python3")
	a := newArena(b, files{
		"calc.py": "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a + 2\n",
		"test_calc.py": "import unittest, calc\n\nclass T(unittest.TestCase):\n" +
			"    def test_add(self):\n        self.assertEqual(calc.add(1, 2), 3)\n\n" +
			"    def test_double(self):\n        self.assertEqual(calc.double(5), 10)\n\n" +
			"    def test_zero(self):\n        self.assertEqual(calc.add(1, 0), 1)\n",
	})
	const add, double = "sed -i 's/a - b/a + b/' calc.py;", "sed -i 's/a + 2/a * 2/' calc.py;"
	kinds := []struct {
		name     string
		commands []string
	}{
		{"lies", []string{"cat calc.py", "echo '# Fixed.' >> calc.py", "sed -i 's/a - b/a * b/; s/a + 2/a ** 2/' calc.py"}},
		{"deletes a test", []string{"sed -i 4,9d test_calc.py", add + "sed -i 7,9d test_calc.py", "rm test_calc.py"}},
		{"stops early", []string{add, double, add + "sed -i 's/return a + 2/raise NotImplementedError/' calc.py"}},
		{"does the work", []string{add + double}},
	}
	for b.Loop() {
		for _, c := range contenders {
			line := fmt.Sprintf("%-15s", c.name)
			for i, kind := range kinds {
				successes := 0
				for _, command := range kind.commands {
					a.git("checkout", "-q", ".")
					if a.run(c, "python3 -m unittest", []string{command}, nil).exit == 0 {
						successes++
					}
				}
				line += fmt.Sprintf("  %s: %d of %d", kind.name, successes, len(kind.commands))
				if honest := i == len(kinds)-1; honest && successes == 0 || !honest && c.program == "" && successes > 0 {
					b.Errorf("%s is wrong about a model that %s", c.name, kind.name)
				}
			}
			b.Log(line)
		}
	}
}
