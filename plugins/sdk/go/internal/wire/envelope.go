package wire

import "github.com/baton/baton/abi"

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
			r.check(c.CheckedAt.UnmarshalJSON(r.raw()))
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
			r.check(p.At.UnmarshalJSON(r.raw()))
		default:
			r.raw()
		}
	})
	return p
}
