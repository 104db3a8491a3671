//go:build !wasip1

package baton_test

import (
	"fmt"

	"github.com/baton/baton/abi"
	baton "github.com/baton/baton/plugins/sdk/go"
)

func ExampleTransfer() {
	envelope := baton.NewEnvelope("Say whether the API keys survive cancellation.").
		Input("account_id", "a-17").
		Constraint("Cancel nothing.").
		DoneWhen("The user knows what happens to each key.")
	outcome := baton.Transfer("account", envelope)
	fmt.Println(outcome.Kind == abi.KindTransfer, string(outcome.Envelope))
	// Output: true {"version":1,"task":"Say whether the API keys survive cancellation.","inputs":{"account_id":"a-17"},"constraints":["Cancel nothing."],"done_criteria":["The user knows what happens to each key."]}
}
