// Command demo runs a whole mission with no key and no network. The model is a
// script; the services, the sandbox, the tests and the signatures are real.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/r1/r1/libs/disk"
	"github.com/r1/r1/libs/llm/scripted"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: demo PATH-TO-R1")
	}
	if err := demo(os.Args[1]); err != nil {
		log.Fatalf("demo: %v", err)
	}
}

func demo(r1 string) error {
	dir, err := os.MkdirTemp("", "r1-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = disk.Remove(dir) }()
	if r1, err = filepath.Abs(r1); err != nil {
		return err
	}
	model := scripted.Start(script)
	defer model.Close()
	own := []string{"HOME=" + dir, "R1_HOME=" + filepath.Join(dir, "state")}
	users := []string{"PATH=" + os.Getenv("PATH"), "TERM=" + os.Getenv("TERM")}
	sh := shell{filepath.Join(dir, "leap"), slices.Concat(model.Env(), own, users)}
	if err := sh.createProject(); err != nil {
		return err
	}
	fmt.Println("The model here is SCRIPTED: it first claims success falsely, and fixes the bug once it is refused.")
	fmt.Print("Everything else is real.\n\n")
	if _, err := sh.output(r1, "doctor"); err != nil {
		fmt.Print("No sandbox works on this machine, so the script's few commands run without one.\n\n")
		sh.env = append(sh.env, "R1_SANDBOX=none")
	}
	if err := sh.show(r1, "run", "fix the failing tests", "--model", "anthropic/scripted", "--price", "0,0"); err != nil {
		return err
	}
	var result struct{ Branch, Receipt string }
	status, err := sh.output(r1, "status", "latest", "--json")
	if err = errors.Join(err, json.Unmarshal(status, &result)); err != nil {
		return err
	}
	keys, err := sh.output(r1, "keys", "export")
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "trust.json"), keys, 0o600)); err != nil {
		return err
	}
	return errors.Join(
		sh.show("git", "--no-pager", "show", "--format=%s", result.Branch),
		sh.show(r1, "receipt", "verify", result.Receipt, "--trust", "../trust.json"))
}

// shell runs programs in the demo's project, with none of the user's variables.
type shell struct {
	dir string
	env []string
}

func (s shell) command(program string, args []string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, os.Stderr
	return cmd
}

func (s shell) output(program string, args ...string) ([]byte, error) {
	return s.command(program, args).Output()
}

func (s shell) show(program string, args ...string) error {
	words := []string{"$", filepath.Base(program)}
	for _, arg := range args {
		if strings.Contains(arg, " ") {
			arg = `"` + arg + `"`
		}
		words = append(words, arg)
	}
	fmt.Println(strings.Join(words, " "))
	defer fmt.Println()
	cmd := s.command(program, args)
	cmd.Stdout = os.Stdout
	return cmd.Run()
}

func (s shell) createProject() error {
	for name, content := range project {
		if err := disk.Write(filepath.Join(s.dir, name), []byte(content)); err != nil {
			return err
		}
	}
	const commit = "-c user.name=Demo -c user.email=demo@example.com commit -q -m Start"
	for _, args := range []string{"init -q -b main", "add .", commit} {
		if _, err := s.output("git", strings.Fields(args)...); err != nil {
			return err
		}
	}
	return nil
}
