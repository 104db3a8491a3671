// Package work is what both benchmark guests do: decode a turn and encode a reply.
//
// This package is internal to Baton and makes no promise of compatibility.
package work

import (
	"encoding/json"
	"fmt"
	"strings"
)

type message struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

type turn struct {
	ID           string    `json:"id"`
	Conversation string    `json:"conversation"`
	Message      string    `json:"message"`
	History      []message `json:"history"`
}

type outcome struct {
	Kind  string         `json:"kind"`
	Text  string         `json:"text"`
	State map[string]int `json:"state"`
}

// Both guests warm encoding/json's caches as they start, as an SDK does.
func init() { Reply(Turn(300)) }

// Turn returns a turn of at least size bytes, and under a hundred more.
func Turn(size int) []byte {
	t := turn{ID: "t-81f3", Conversation: "c-27aa", Message: "do my API keys stop working then?"}
	for {
		if encoded, _ := json.Marshal(t); len(encoded) >= size {
			return encoded
		}
		text := fmt.Sprintf("Message %d is about the invoice for May and the plan.", len(t.History))
		t.History = append(t.History, message{[]string{"user", "assistant"}[len(t.History)%2], text})
	}
}

// Reply answers a turn.
func Reply(input []byte) []byte {
	var t turn
	if err := json.Unmarshal(input, &t); err != nil {
		panic(err)
	}
	encoded, err := json.Marshal(outcome{"reply", strings.ToUpper(t.Message), map[string]int{"seen": len(t.History)}})
	if err != nil {
		panic(err)
	}
	return encoded
}
