package main

import (
	"os"
	"strings"
	"testing"
)

func TestASkillIsProvedCheckedAndRefused(t *testing.T) {
	source, err := os.ReadFile("../../skills/deterministic-echo/skill.r1.json")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"echo.r1.json":   string(source),
		"broken.r1.json": strings.Replace(string(source), "stdlib:echo", "stdlib:shout", 1),
		"policy.yaml":    "forbid_kinds: [pure_fn]",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		args string
		exit int
		want string
	}{
		{"--check echo.r1.json", 0, "has no proof yet"},
		{"echo.r1.json", 0, "proved deterministic-echo sha256:"},
		{"--check --json echo.r1.json", 0, `"proof": "echo.r1.proof.json"`},
		{"--ir echo.r1.json", 0, `"skill_id":"deterministic-echo"`},
		{"--constitution policy.yaml echo.r1.json", 1, "the constitution forbids pure_fn"},
		{"echo.r1.json broken.r1.json", 1, "unknown-function"},
		{"--json absent.r1.json", 2, `"error": `},
		{"--chek echo.r1.json", 2, "did you mean --check?"},
		{"--check", 2, "usage: r1-skill-compile FILE..."},
	} {
		var out strings.Builder
		exit := run(strings.Fields(step.args), []string{"R1_HOME=" + t.TempDir()}, &out, &out)
		if exit != step.exit || !strings.Contains(out.String(), step.want) {
			t.Errorf("%s: exit %d, and no %q in %s", step.args, exit, step.want, out.String())
		}
	}
}
