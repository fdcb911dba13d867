// Command r1-skill-compile proves deterministic skills. It is r1 skills compile by another name.
package main

import (
	"os"

	"github.com/r1/r1/tools/internal/cli"
)

func main() { os.Exit(cli.Main("skills", "compile")) }
