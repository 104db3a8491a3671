//go:build !wasip1

package batontest

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
)

func (h *Host) granted() []string {
	can := map[string]bool{
		abi.ImportModel: h.Model != nil, abi.ImportHTTP: h.HTTP != nil, abi.ImportKV: h.KV != nil,
		abi.ImportTool: h.Tool != nil, abi.ImportDelegate: h.Delegate != nil, abi.ImportAttachment: h.Files != nil,
	}
	maps.DeleteFunc(can, func(_ string, granted bool) bool { return !granted })
	return slices.Sorted(maps.Keys(can))
}

func (h *Host) call(name string, request []byte) []byte {
	h.Calls = append(h.Calls, name)
	ok, err := h.answer(name, request)
	if err == nil {
		return h.encode(abi.Reply{OK: h.encode(ok)})
	}
	refusal, isRefusal := errors.AsType[*abi.Error](err)
	if !isRefusal {
		refusal = &abi.Error{Code: abi.CodeUnavailable, Message: err.Error()}
	}
	return h.encode(abi.Reply{Error: refusal})
}

func (h *Host) answer(name string, request []byte) (any, error) {
	switch {
	case name == abi.ImportLog:
		h.Logs = append(h.Logs, Decode[abi.LogRequest](h.tb, request))
		return struct{}{}, nil
	case name == abi.ImportEmit:
		h.Emitted += Decode[abi.EmitRequest](h.tb, request).Text
		return struct{}{}, nil
	case name == abi.ImportMatch && h.Match == nil:
		return abi.MatchReply{Verdict: abi.VerdictUnsure}, nil
	case name == abi.ImportMatch:
		return h.Match(Decode[abi.MatchRequest](h.tb, request).Text), nil
	case name == abi.ImportModel && h.Model != nil:
		return h.Model(Decode[abi.ModelRequest](h.tb, request))
	case name == abi.ImportHTTP && h.HTTP != nil:
		return h.HTTP(Decode[abi.HTTPRequest](h.tb, request))
	case name == abi.ImportTool && h.Tool != nil:
		return h.Tool(Decode[abi.ToolRequest](h.tb, request))
	case name == abi.ImportKV && h.KV != nil:
		return h.kv(Decode[abi.KVRequest](h.tb, request))
	case name == abi.ImportAttachment && h.Files != nil:
		return h.Files.serve(Decode[abi.AttachmentRequest](h.tb, request))
	case name == abi.ImportDelegate && h.Delegate != nil:
		var reply abi.DelegateReply
		for _, task := range Decode[abi.DelegateRequest](h.tb, request).Tasks {
			reply.Results = append(reply.Results, h.Delegate(task))
		}
		return reply, nil
	}
	return nil, &abi.Error{Code: abi.CodeDenied, Message: name + " is not granted: the test's Host has no script for it"}
}

func (h *Host) kv(request abi.KVRequest) (reply abi.KVReply, err error) {
	value, found := h.KV[request.Key]
	if request.ExpectAbsent && found || request.Expect != nil && (!found || !h.sameJSON(value, request.Expect)) {
		return reply, &abi.Error{Code: abi.CodeConflict, Message: request.Key + " does not hold the expected value"}
	}
	reply.Found = found
	switch request.Op {
	case abi.KVGet:
		reply.Value = value
	case abi.KVSet:
		h.KV[request.Key] = request.Value
	case abi.KVDelete:
		delete(h.KV, request.Key)
	case abi.KVList:
		reply.Keys = slices.DeleteFunc(slices.Sorted(maps.Keys(h.KV)), func(key string) bool {
			return !strings.HasPrefix(key, request.Key)
		})
	}
	return reply, nil
}

func (h *Host) sameJSON(a, b json.RawMessage) bool {
	return reflect.DeepEqual(Decode[any](h.tb, a), Decode[any](h.tb, b))
}
