package desk

import (
	"strings"

	"github.com/baton/baton/abi"
)

// Refusal is a person's no, which an agent keeps in its state. The host tells the user the reason at
// once, and the agent repeats it if they ask.
type Refusal struct {
	Reason string `json:"reason,omitempty"`
}

// NewRefusal reads the host's message of a denial, which has any reason after a colon.
func NewRefusal(message string) *Refusal {
	_, reason, _ := strings.Cut(message, ": ")
	return &Refusal{Clip(reason, 500)}
}

// RefusalIn returns the refusal in a rejected transfer, or nil if no person declined it.
func RefusalIn(rejection *abi.Rejection) *Refusal {
	for _, problem := range rejection.Problems {
		if problem.Code == abi.CodeApprovalDenied {
			return NewRefusal(problem.Reason)
		}
	}
	return nil
}

// Explain says why, as far as the agent was told.
func (r *Refusal) Explain() string {
	if r.Reason == "" {
		return "It was declined, and no reason was given."
	}
	return "The person who declined it gave this reason: " + r.Reason
}
