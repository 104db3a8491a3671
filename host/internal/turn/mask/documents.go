package mask

import (
	"maps"
	"slices"

	"github.com/baton/baton/abi"
)

// Envelope returns an envelope, which may be nil, as the reader may see it.
func (c Crossing) Envelope(written *abi.Envelope) *abi.Envelope {
	if c.vault == nil || written == nil {
		return written
	}
	e := *written
	e.Task, e.Inputs, e.ReturnFormat = c.Text(e.Task), c.JSON("", e.Inputs), c.JSON("", e.ReturnFormat)
	e.Constraints, e.DoneCriteria, e.NotChecked = c.texts(e.Constraints), c.texts(e.DoneCriteria), c.texts(e.NotChecked)
	e.Decisions, e.Claims = slices.Clone(e.Decisions), slices.Clone(e.Claims)
	for i, decision := range e.Decisions {
		e.Decisions[i] = abi.Decision{Decision: c.Text(decision.Decision), Reason: c.Text(decision.Reason)}
	}
	for i := range e.Claims {
		claim := &e.Claims[i]
		claim.Claim, claim.Source, claim.Caveats = c.Text(claim.Claim), c.Text(claim.Source), c.texts(claim.Caveats)
	}
	return &e
}

// Problems returns the reasons for a refusal as the reader may see them.
func (c Crossing) Problems(problems []abi.Problem) []abi.Problem {
	problems = slices.Clone(problems)
	for i, problem := range problems {
		problems[i].Field, problems[i].Reason = c.Text(problem.Field), c.Text(problem.Reason)
	}
	return problems
}

// Error returns a refusal, which may be nil, as the reader may see it.
func (c Crossing) Error(refusal *abi.Error) *abi.Error {
	if c.vault == nil || refusal == nil {
		return refusal
	}
	return &abi.Error{Code: refusal.Code, Message: c.Text(refusal.Message)}
}

// ToolReply returns a tool's reply as the reader may see it.
func (c Crossing) ToolReply(r abi.ToolReply) abi.ToolReply {
	r.Content, r.Structured = c.Text(r.Content), c.JSON("", r.Structured)
	return r
}

// HTTPReply returns a server's reply as the reader may see it.
func (c Crossing) HTTPReply(r abi.HTTPReply) abi.HTTPReply {
	if c.vault == nil {
		return r
	}
	size := len(r.Body) + len(r.BodyBase64)
	r.Headers, r.Body, r.BodyBase64 = c.headers(r.Headers), c.Text(r.Body), c.bytes(r.BodyBase64)
	if len(r.Body)+len(r.BodyBase64) != size {
		delete(r.Headers, "content-length")
	}
	return r
}

// HTTPRequest returns an agent's request as a guard may see it.
func (c Crossing) HTTPRequest(r abi.HTTPRequest) abi.HTTPRequest {
	if c.vault == nil {
		return r
	}
	r.URL = changeURL(r.URL, c.named)
	if isForm(r.Headers) {
		r.Body = changeQuery(r.Body, c.named)
	}
	r.Headers, r.Body, r.BodyBase64 = c.headers(r.Headers), c.Text(r.Body), c.bytes(r.BodyBase64)
	return r
}

func (c Crossing) named(name, text string) string { return changeText(name, text, c.edit) }

func (c Crossing) headers(headers map[string]string) map[string]string {
	headers = maps.Clone(headers)
	for name, value := range headers {
		headers[name] = c.named(name, value)
	}
	return headers
}

// bytes masks a body that is not UTF-8, as a page in Latin-1 is.
func (c Crossing) bytes(body []byte) []byte {
	if len(body) == 0 {
		return body
	}
	return []byte(c.Text(string(body)))
}
