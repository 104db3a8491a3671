// Guest plays each agent of the patterns benchmark, as the operator's `part` setting says.
package main

import (
	"errors"

	"github.com/baton/baton/abi"
	baton "github.com/baton/baton/plugins/sdk/go"
)

var barista = baton.Prompt{
	System: "You sell coffee.",
	Tools: []baton.Tool{baton.NewTool("buy_coffee", "Buy a coffee for the user.", "",
		func(struct{}) (any, error) { return "bought", nil })},
}

func handle(t *baton.Turn) baton.Outcome {
	var settings struct{ Part string }
	if err := t.ReadConfig(&settings); err != nil {
		return baton.Fail(err)
	}
	switch settings.Part {
	case "front":
		return t.Ask(baton.Prompt{System: "You pass the user to a specialist."})
	case "manager":
		return manage(t)
	case "steps":
		return takeSteps(t)
	}
	return t.Ask(barista)
}

func manage(t *baton.Turn) baton.Outcome {
	ask := baton.NewTool("ask_coffee", "Have the coffee specialist buy a coffee.", "", func(struct{}) (any, error) {
		task := baton.NewEnvelope("Buy a coffee.").DoneWhen("It is bought.").Returns(`{"type":"string"}`)
		results, err := t.Delegate(baton.Task{To: "coffee", Envelope: task})
		if err != nil {
			return nil, err
		}
		if failed := results[0].Error; failed != nil {
			return baton.Fail(errors.New(failed.Message)), nil
		}
		return results[0].Value, nil
	})
	return t.Ask(baton.Prompt{System: "You have specialists do the work.", Tools: []baton.Tool{ask}})
}

func takeSteps(t *baton.Turn) baton.Outcome {
	var state struct{ Selling bool }
	if err := t.Remember(&state); err != nil {
		return baton.Fail(err)
	}
	load := baton.NewTool("load_coffee_skill", "Learn how to buy coffee.", "", func(struct{}) (any, error) {
		state.Selling = true
		return "loaded", nil
	})
	return t.Steps(func() baton.Prompt {
		if state.Selling {
			return barista
		}
		return baton.Prompt{System: "You load the skill that a request needs.", Tools: []baton.Tool{load}}
	})
}

func init() {
	baton.Serve(baton.Agent{Identity: abi.Identity{Name: "parts"}, Handle: handle})
}

func main() {}
