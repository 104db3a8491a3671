// Package desk is what the example agents have in common: reading a message without a model,
// handing over, and keeping records. Their data is a sample, and the same for every account.
package desk

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/abi"
	baton "github.com/baton/baton/plugins/sdk/go"
)

// Vendor is the vendor of the examples.
const Vendor = "Baton examples"

// Manner ends each agent's prompt.
const Manner = "\nAnswer in at most three sentences, from these facts alone. Change nothing until the user has confirmed it."

// Confirmed makes a change that a model has called for, if the user's own message agrees to it. A weak
// model calls whatever tool it sees, so the prompt's word is not enough.
func Confirmed(t *baton.Turn, change func() (string, error), action ...string) (any, error) {
	if !Read(t.Message).Confirms(action...) {
		return "Nothing was changed. Answer the user, and ask for a plain yes only if they want this change.", nil
	}
	return change()
}

const (
	sampleAccount = "a-17"
	recordsKey    = "records"
)

type accountInputs struct {
	AccountID string `json:"account_id"`
}

// AccountID says whose account this is. The calling application's word comes before another
// agent's, and the user's own counts for nothing.
func AccountID(t *baton.Turn) string {
	var id string
	if t.ReadContext("account_id", &id) == nil && id != "" {
		return Clip(id, 64)
	}
	var inputs accountInputs
	_ = t.ReadInputs(&inputs) // An id of another type is no id.
	return cmp.Or(Clip(inputs.AccountID, 64), sampleAccount)
}

// Recall reads the agent's lasting records, if it was granted storage. Without storage they live
// in its state, and last as long as that does.
func Recall(t *baton.Turn, records any) error {
	if !t.Allowed(abi.ImportKV) {
		return nil
	}
	_, err := t.Get(recordsKey, records)
	return err
}

// Store writes what [Recall] reads.
func Store(t *baton.Turn, records any) error {
	if !t.Allowed(abi.ImportKV) {
		return nil
	}
	return t.Set(recordsKey, records)
}

// Answer replies with text, or fails the turn if there is an error.
func Answer(text string, err error) baton.Outcome {
	if err != nil {
		return baton.Fail(err)
	}
	return baton.Reply(text)
}

// Summary answers a delegated task whose return format is a string, or an object with a summary.
// An agent without a model can fill no other.
func Summary(t *baton.Turn, summary string) baton.Outcome {
	var format struct {
		Type     any      `json:"type"`
		Required []string `json:"required"`
	}
	if t.Envelope != nil {
		_ = json.Unmarshal(t.Envelope.ReturnFormat, &format) // The schema may be just true.
	}
	if format.Type == "string" {
		return baton.Completed(summary)
	}
	if format.Type != nil && format.Type != "object" || len(format.Required) > 1 || len(format.Required) == 1 && format.Required[0] != "summary" {
		return baton.Blocked(`Without a model I can return only a string, or an object with a "summary".`)
	}
	return baton.Completed(map[string]string{"summary": summary})
}

// Today is the start of the day, in UTC. Sample dates are counted from it, so they never age.
func Today() time.Time { return time.Now().UTC().Truncate(24 * time.Hour) }

// Day writes a date for the user.
func Day(date time.Time) string { return strconv.Itoa(date.Day()) + " " + date.Month().String() }

// Dollars writes an amount of cents.
func Dollars(cents int) string {
	return "$" + strconv.Itoa(cents/100) + "." + strconv.Itoa(100 + cents%100)[1:]
}

// List joins items as a sentence would.
func List(items []string) string {
	if len(items) < 2 {
		return cmp.Or(strings.Join(items, ""), "none")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Clip shortens text to about limit bytes.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
