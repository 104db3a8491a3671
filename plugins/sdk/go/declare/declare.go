// Package declare states where an agent's job ends. Importing it gives a module the exports
// baton_scope and baton_transfers.
package declare

import (
	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
)

// Job makes the Job of a baton.Agent from what is the agent's own, and where everything else goes.
// When both are valid, the agent keeps a conversation without the router being asked. Job panics
// if scope.Accepts is not JSON.
func Job(scope abi.Scope, transfers abi.Transfers) guest.Job { return guest.NewJob(scope, transfers) }
