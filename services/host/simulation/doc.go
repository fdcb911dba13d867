// Package simulation has only tests. They run the real rules, ledgers, journals, leases and agent loop on a simulated
// bus and clock, under seeded faults. The work that needs git, a sandbox or a model is simulated too.
package simulation
