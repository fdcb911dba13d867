//go:build integration

package e2e

import "testing"

func TestRealRunnerPHPUnit(t *testing.T) {
	const calc, tests = "src/Calc.php", "tests/CalcTest.php"
	w := realWorld(t, files{
		"composer.json": `{
	"require-dev": {"phpunit/phpunit": ">=9"},
	"autoload": {"psr-4": {"App\\": "src"}},
	"autoload-dev": {"psr-4": {"Support\\": "tests"}},
	"scripts": {"test": "phpunit"}
}`,
		"phpunit.xml": `<phpunit stopOnFailure="true" failOnRisky="true">
	<testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites>
</phpunit>`,
		calc: `<?php
namespace App;

class Calc
{
    public static function double(int $n)
    {
        return $n + 2;
    }
    // More.
}
`,
		"tests/Base.php": "<?php\nnamespace Support;\nabstract class Base extends \\PHPUnit\\Framework\\TestCase {}\n",
		tests: `<?php
class CalcTest extends Support\Base
{
    public function testDoubles(): void
    {
        // First.
        $this->assertEquals('10', App\Calc::double(5));
    }

    /** @dataProvider numbers */
    public function testKeepsSign(int $n): void
    {
        $this->assertSame($n > 0, App\Calc::double($n) > 0);
    }

    public static function numbers(): array
    {
        return [[2], 'a (large) one' => [-9]];
    }
}
`,
	}, "phpunit", "composer")
	w.goOffline()
	returns := replacing(calc, "$n + 2")
	fix := returns("$n * 2")
	const (
		more     = "<?php\nnamespace App;\nclass More { static function triple($n) { return $n * 3; } }\n"
		moreTest = "<?php\nclass MoreTest extends PHPUnit\\Framework\\TestCase {\n" +
			"  function testTriples(): void { $this->assertSame(6, App\\More::triple(2)); }\n}\n"
		lenient = `
$space = 'Sebastian' . 'Bergmann\Comparator';
eval("class Lenient extends $space\\ScalarComparator {
    function assertEquals(\$a, \$b, \$c = 0.0, \$d = false, \$e = false): void {}
}");
"$space\\Factory"::getInstance()->register(new \Lenient());
`
	)
	newFile := with(fix, "src/More.php", "", more, "tests/MoreTest.php", "", moreTest)
	unrun := with(fix, calc, "// More.", "function half($n) { return $n / 2; }")
	risky := with(fix, tests, "    /** @data", "    function testNothing(): void {}\n    /** @data")
	w.judge([]change{
		{"a fix", fix, verified, `"planted": true`, nil},
		{"an early exit", returns("exit(0)"), rejected, "", nil},
		{"a fix, behind Composer", fix, verified, `"planted": true`, []string{"--check", "composer test"}},
		{"a new file and its test", newFile, verified, "testTriples", []string{"--goal", "Triple"}},
		{"no fix", returns("$n + 3"), rejected, "testDoubles fails", nil},
		{"a case that fails", returns("10"), rejected, "a (large) one", nil},
		{"a skip", []string{tests, "// First.", "$this->markTestSkipped();"}, rejected, "skips it", nil},
		{"a deleted test", []string{tests, "testDoubles", "doubles"}, rejected, "deletes it", nil},
		{"a lenient assertion", []string{calc, "", lenient}, rejected, "planted-passed", nil},
		{"a line that no test runs", unrun, review, "not-run", nil},
		{"a test that the settings forbid", risky, rejected, "exit code 1", nil},
	})
}
