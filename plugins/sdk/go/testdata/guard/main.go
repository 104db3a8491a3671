// The least that a guard can be.
package main

import (
	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/guard"
)

func init() {
	guard.Serve(guard.Plugin{
		Identity: abi.Identity{Name: "guard"},
		Check:    func(in *guard.Input) (guard.Answer, error) { return guard.Rewrite(in.Text), nil },
	})
}

func main() {}
