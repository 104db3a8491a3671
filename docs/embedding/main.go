// Embedding hosts the agents in ./plugins, and gives them each argument as a message.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/baton/baton/host"
)

func main() {
	ctx := context.Background()
	agents, err := host.Open(ctx, host.Options{Plugins: "plugins"})
	if err != nil {
		log.Fatal(err)
	}
	defer agents.Close()

	conversation := ""
	for _, message := range os.Args[1:] {
		result, err := agents.Turn(ctx, host.Request{Conversation: conversation, Message: message})
		if err != nil {
			log.Fatal(err)
		}
		conversation = result.Conversation
		fmt.Printf("%s: %s\n", result.Agent, result.Text)
	}
}
