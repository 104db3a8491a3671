package desk

import (
	"encoding/json"

	"github.com/baton/baton/abi"
	baton "github.com/baton/baton/plugins/sdk/go"
)

// Whatever initialisation has done is in the snapshot, and costs a call nothing.
func init() {
	var accepts acceptsSchema
	_ = json.Unmarshal([]byte(`{"required":["a"],"properties":{"a":{}}}`), &accepts)
	_ = AccountID(&baton.Turn{Turn: abi.Turn{Envelope: &abi.Envelope{Inputs: []byte(`{"account_id":"a"}`)}}})
	_ = Day(Today()) + Dollars(1)
}
