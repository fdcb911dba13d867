// Command r1 runs coding agents unattended, and decides in compiled code whether their work is done.
package main

import (
	"os"

	"github.com/r1/r1/tools/internal/cli"
	_ "github.com/r1/r1/tools/internal/coldstart" // It acts when it is initialised.
)

func main() { os.Exit(cli.Main()) }
