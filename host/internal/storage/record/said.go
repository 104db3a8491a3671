package record

import (
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The values of Saying.Speaker. The assistant is the agents, and the host where it answers for them.
const (
	speakerUser      = "user"
	speakerAssistant = "assistant"
	speakerStaff     = "staff"
)

// Saying is one side of a turn, as the user wrote or read it.
type Saying struct{ Speaker, Text string }

// Said reads what was said in a turn from its payload.
// A payload that is no turn's says nothing; verifying the trail reports it.
func Said(payload []byte) []Saying {
	var t struct {
		Cause   string `json:"cause"`
		Message string `json:"message"`
		Answer  string `json:"answer"`
		Result  struct {
			Text string `json:"text"`
		} `json:"result"`
	}
	if jsonv2.Unmarshal(payload, &t, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) != nil {
		return nil
	}
	switch t.Cause {
	case CauseReply, CauseHandBack:
		return []Saying{{speakerStaff, t.Result.Text}}
	case CauseApproval: // Its message repeats an earlier turn's.
		t.Message = t.Answer
	}
	return []Saying{{speakerUser, t.Message}, {speakerAssistant, t.Result.Text}}
}
