package desk

import (
	"encoding/json"
)

// Whatever initialisation has done is in the snapshot, and costs a call nothing.
func init() {
	var accepts acceptsSchema
	_ = json.Unmarshal([]byte(`{"required":["a"],"properties":{"a":{}}}`), &accepts)
	_ = json.Unmarshal([]byte(`{"account_id":"a"}`), new(accountInputs))
	_ = Day(Today()) + Dollars(1)
}
