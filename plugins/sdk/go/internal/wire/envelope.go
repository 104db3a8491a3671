package wire

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/baton/baton/abi"
)

// EncodeEnvelope writes what a sender may say in an envelope, with these as its inputs.
func EncodeEnvelope(e *abi.Envelope, inputs map[string]json.RawMessage) ([]byte, error) {
	out := strconv.AppendInt(append(make([]byte, 0, 1024), `{"version":`...), int64(e.Version), 10)
	out = appendString(append(out, `,"task":`...), e.Task)
	out = append(out, `,"inputs":{`...)
	for i, name := range slices.Sorted(maps.Keys(inputs)) {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendRaw(appendString(out, name), ":", inputs[name])
	}
	out = appendList(append(out, '}'), `,"constraints":`, e.Constraints, appendString)
	out = appendList(out, `,"done_criteria":`, e.DoneCriteria, appendString)
	out = appendList(out, `,"decisions":`, e.Decisions, appendDecision)
	for i := range e.Claims {
		if c := e.Claims[i].Confidence; math.IsNaN(c) || math.IsInf(c, 0) {
			return nil, errors.New("a claim's confidence is not a number from 0 to 1")
		}
	}
	out = appendList(out, `,"claims":`, e.Claims, appendClaim)
	out = appendList(out, `,"not_checked":`, e.NotChecked, appendString)
	if len(e.ReturnFormat) > 0 || e.Limits != nil {
		delegation, err := json.Marshal(struct {
			ReturnFormat json.RawMessage `json:"return_format,omitempty"`
			Limits       *abi.Limits     `json:"limits,omitempty"`
		}{e.ReturnFormat, e.Limits})
		if err != nil {
			return nil, err
		}
		return append(append(out, ','), delegation[1:]...), nil
	}
	return append(out, '}'), nil
}

func appendDecision(out []byte, d abi.Decision) []byte {
	out = appendString(append(out, `{"decision":`...), d.Decision)
	return append(appendString(append(out, `,"reason":`...), d.Reason), '}')
}

func appendClaim(out []byte, c abi.Claim) []byte {
	out = appendString(append(out, `{"claim":`...), c.Claim)
	out = appendString(append(out, `,"basis":`...), c.Basis)
	out = strconv.AppendFloat(append(out, `,"confidence":`...), c.Confidence, 'g', -1, 64)
	out = appendString(append(out, `,"source":`...), c.Source)
	out = append(c.CheckedAt.AppendFormat(append(out, `,"checked_at":"`...), time.RFC3339Nano), '"')
	return append(appendList(out, `,"caveats":`, c.Caveats, appendString), '}')
}

// DecodeEnvelope reads the input of baton_accept.
func DecodeEnvelope(data []byte, e *abi.Envelope) error {
	r := &reader{data: data}
	readEnvelope(r, e)
	return r.finish()
}

func readEnvelope(r *reader, e *abi.Envelope) {
	r.fields(func(key string) {
		switch key {
		case "version":
			e.Version = r.int()
		case "task":
			e.Task = r.string()
		case "inputs":
			e.Inputs = r.raw()
		case "constraints":
			e.Constraints = r.strings()
		case "done_criteria":
			e.DoneCriteria = r.strings()
		case "decisions":
			e.Decisions = list(r, 2, readDecision)
		case "claims":
			e.Claims = list(r, 2, readClaim)
		case "not_checked":
			e.NotChecked = r.strings()
		case "return_format":
			e.ReturnFormat = r.raw()
		case "limits":
			r.rare(&e.Limits)
		case "provenance":
			e.Provenance = readProvenance(r)
		default:
			r.raw()
		}
	})
}

func readDecision(r *reader, d *abi.Decision) {
	r.fields(func(key string) {
		switch key {
		case "decision":
			d.Decision = r.string()
		case "reason":
			d.Reason = r.string()
		default:
			r.raw()
		}
	})
}

func readClaim(r *reader, c *abi.Claim) {
	r.fields(func(key string) {
		switch key {
		case "claim":
			c.Claim = r.string()
		case "basis":
			c.Basis = r.string()
		case "confidence":
			c.Confidence = r.float()
		case "source":
			c.Source = r.string()
		case "checked_at":
			c.CheckedAt = r.time()
		case "caveats":
			c.Caveats = r.strings()
		default:
			r.raw()
		}
	})
}

func readProvenance(r *reader) *abi.Provenance {
	p := new(abi.Provenance)
	r.fields(func(key string) {
		switch key {
		case "id":
			p.ID = r.string()
		case "from":
			p.From = r.string()
		case "version":
			p.Version = r.string()
		case "digest":
			p.Digest = r.string()
		case "turn":
			p.Turn = r.int()
		case "input_hash":
			p.InputHash = r.string()
		case "parent":
			p.Parent = r.string()
		case "at":
			p.At = r.time()
		default:
			r.raw()
		}
	})
	return p
}
