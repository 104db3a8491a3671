// The least that the SDK allows: a name and a handler.
package main

import (
	"github.com/baton/baton/abi"
	baton "github.com/baton/baton/plugins/sdk/go"
)

func init() {
	baton.Serve(baton.Agent{
		Identity: abi.Identity{Name: "minimal"},
		Handle: func(t *baton.Turn) baton.Outcome {
			if t.Message == "panic" {
				panic("the ledger is on fire")
			}
			return baton.Reply(t.Message)
		},
	})
}

func main() {}
