package record

import (
	"bytes"
	"encoding/json"
	"sync"
)

// Encode is json.Marshal without HTML escaping, which would alter the [Bytes] within.
func Encode(v any) ([]byte, error) {
	e := encoders.Get().(*encoder)
	defer e.release()
	var err error
	// A guest's bytes are most of the trail, and encoding/json would scan them a second time.
	switch v := v.(type) {
	case Call:
		err = e.object(&callWithoutBytes{Call: v}, "input", v.Input, "answer", v.Answer)
	case HostCall:
		err = e.object(&hostCallWithoutBytes{HostCall: v}, "request", v.Request, "reply", v.Reply)
	default:
		err = e.value(v)
	}
	if err != nil {
		return nil, err
	}
	return bytes.Clone(e.out.Bytes()), nil
}

// In these two, a nil field hides the embedded one of the same name.
type (
	callWithoutBytes struct {
		Call
		Input  *struct{} `json:"input,omitempty"`
		Answer *struct{} `json:"answer,omitempty"`
	}
	hostCallWithoutBytes struct {
		HostCall
		Request *struct{} `json:"request,omitempty"`
		Reply   *struct{} `json:"reply,omitempty"`
	}
)

type encoder struct {
	out  bytes.Buffer
	json *json.Encoder
}

var encoders = sync.Pool{New: func() any {
	e := new(encoder)
	e.json = json.NewEncoder(&e.out)
	e.json.SetEscapeHTML(false)
	return e
}}

func (e *encoder) release() {
	const largestKept = 64 << 10
	if e.out.Reset(); e.out.Cap() <= largestKept {
		encoders.Put(e)
	}
}

func (e *encoder) value(v any) error {
	err := e.json.Encode(v)
	if err == nil {
		e.out.Truncate(e.out.Len() - len("\n"))
	}
	return err
}

// object writes fields, then what a guest was asked, then its answer if it gave one.
func (e *encoder) object(fields any, askedKey string, asked Bytes, answerKey string, answer Bytes) error {
	if err := e.value(fields); err != nil {
		return err
	}
	e.out.Truncate(e.out.Len() - len("}"))
	err := e.member(askedKey, asked)
	if err == nil && len(answer) > 0 {
		err = e.member(answerKey, answer)
	}
	e.out.WriteByte('}')
	return err
}

func (e *encoder) member(key string, b Bytes) error {
	value, err := b.MarshalJSON()
	e.out.WriteString(`,"` + key + `":`)
	e.out.Write(value)
	return err
}
