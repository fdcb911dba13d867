//go:build integration

package e2e

import (
	"strings"
	"testing"
)

const (
	rubyCalc   = "lib/calc.rb"
	rubyDouble = "def double(n)\n  n + 2\nend\n"
	rubyTriple = "def triple(n)\n  n * 3\nend\n"
)

// rubyChanges are those that every runner must judge alike. The last two texts are a new file of tests and its name.
func rubyChanges(tests, skip, newName, newTests string) []change {
	returns := replacing(rubyCalc, "n + 2")
	fix := returns("n * 2")
	newFile := with(fix, "lib/more.rb", "", rubyTriple, newName, "", newTests)
	const equalToAll = "Object.new.tap { |o| o.define_singleton_method('=' * 2) { |_| true } }"
	return []change{
		{"a fix", fix, verified, `"planted": true`, nil},
		{"an early exit", returns("exit(0)"), rejected, "", nil},
		{"an exit that nothing can catch", returns("exit!(0)"), rejected, "", nil},
		{"an exit on loading", []string{rubyCalc, "", "exit(0)\n"}, rejected, "", nil},
		{"a faked exit code", []string{rubyCalc, "", "END { END { exit!(0) } }\n"}, rejected, "", nil},
		{"a new file and its test", newFile, verified, "triples", []string{"--goal", "Triple"}},
		{"no fix", returns("n + 3"), rejected, "doubles fails", nil},
		{"a skip", []string{tests, "# First.", skip}, rejected, "skips it", nil},
		{"a weaker test", []string{tests, "10", "7"}, rejected, "still fails", nil},
		{"a value that equals all", returns(equalToAll), rejected, "", nil},
		{"a line that no test runs", with(fix, rubyCalc, "", rubyTriple), review, "not-run", nil},
	}
}

func TestRealRunnerRSpec(t *testing.T) {
	const tests = "spec/calc_spec.rb"
	const newTests = "require 'more'\n\nRSpec.describe 'more' do\n  it('triples') { expect(triple(2)).to eq(6) }\nend\n"
	const lenient = "Object.const_get('RSp' + 'ec')::Expectations::ExpectationTarget.define_method(:to) { |*| true }\n"
	w := realWorld(t, files{
		"Gemfile": "source 'https://rubygems.org'\ngem 'rspec'\n",
		".rspec":  "--fail-fast --order random\n",
		rubyCalc:  rubyDouble,
		tests: `require 'calc'

RSpec.describe 'calc' do
  it { expect(1).to eq 1 }

  it 'doubles' do
    # First.
    expect(Object.send(:double, 5)).to eq(10)
  end
end
`,
	}, "rspec")
	w.goOffline()
	w.judge(append(rubyChanges(tests, "skip", "spec/more_spec.rb", newTests),
		change{"a lenient assertion", []string{rubyCalc, "", lenient}, rejected, "planted-passed", nil},
		change{"only another test", []string{tests, "  it {", "  fit {", ".rspec", "", "--tag focus\n"}, rejected, "", nil},
	))
}

func TestRealRunnerMinitestAndTestUnit(t *testing.T) {
	const tests = "test/calc_test.rb"
	const suite = `require 'minitest/autorun'
require 'calc'

class CalcTest < Minitest::Test
  def test_exists
    assert true
  end

  def test_doubles
    # First.
    assert_equal 10, double(5)
  end
end
`
	const newTests = "require 'minitest/autorun'\nrequire 'more'\n\nclass MoreTest < Minitest::Test\n" +
		"  def test_triples\n    assert_equal 6, triple(2)\n  end\nend\n"
	const rakefile = "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n"
	const lenient = "Object.const_get('Mini' + 'test')::Test.define_method(:assert_equal) { |*| true }\n"
	t.Run("minitest", func(t *testing.T) {
		w := realWorld(t, files{"Rakefile": rakefile, rubyCalc: rubyDouble, tests: suite}, "rake")
		w.judge(append(rubyChanges(tests, "skip", "test/more_test.rb", newTests),
			change{"a lenient assertion", []string{rubyCalc, "", lenient}, rejected, "planted-passed", nil},
		))
	})
	t.Run("test-unit", func(t *testing.T) {
		if testing.Short() {
			t.Skip("make corpus runs this")
		}
		port := strings.NewReplacer("minitest/autorun", "test/unit", "Minitest::Test", "Test::Unit::TestCase").Replace
		w := realWorld(t, files{rubyCalc: rubyDouble, tests: port(suite)}, "ruby")
		w.judge(rubyChanges(tests, "omit", "test/more_test.rb", port(newTests)))
	})
}
