package validate_test

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
)

var types = map[string]reflect.Type{
	"identity": reflect.TypeFor[abi.Identity](), "scope": reflect.TypeFor[abi.Scope](),
	"transfers": reflect.TypeFor[abi.Transfers](), "envelope": reflect.TypeFor[abi.Envelope](),
	"outcome": reflect.TypeFor[abi.Outcome](), "acceptance": reflect.TypeFor[abi.Acceptance](),
	"result": reflect.TypeFor[abi.Result](), "turn": reflect.TypeFor[abi.Turn](), "reply": reflect.TypeFor[abi.Reply](),
	"guard-input": reflect.TypeFor[abi.GuardInput](), "guard-answer": reflect.TypeFor[abi.GuardAnswer](),
	"log-request": reflect.TypeFor[abi.LogRequest](), "emit-request": reflect.TypeFor[abi.EmitRequest](),
	"match-request": reflect.TypeFor[abi.MatchRequest](), "match-reply": reflect.TypeFor[abi.MatchReply](),
	"model-request": reflect.TypeFor[abi.ModelRequest](), "model-reply": reflect.TypeFor[abi.ModelReply](),
	"http-request": reflect.TypeFor[abi.HTTPRequest](), "http-reply": reflect.TypeFor[abi.HTTPReply](),
	"kv-request": reflect.TypeFor[abi.KVRequest](), "kv-reply": reflect.TypeFor[abi.KVReply](),
	"tool-request": reflect.TypeFor[abi.ToolRequest](), "tool-reply": reflect.TypeFor[abi.ToolReply](),
	"delegate-request": reflect.TypeFor[abi.DelegateRequest](), "delegate-reply": reflect.TypeFor[abi.DelegateReply](),
	"attachment-request": reflect.TypeFor[abi.AttachmentRequest](), "attachment-reply": reflect.TypeFor[abi.AttachmentReply](),
}

type schemaNode struct {
	Ref        string                 `json:"$ref"`
	Defs       map[string]*schemaNode `json:"$defs"`
	Type       any
	Properties map[string]*schemaNode
	Items      *schemaNode
}

func TestSchemasHaveTheFieldsOfTheTypes(t *testing.T) {
	if got, want := validate.SchemaNames(), slices.Sorted(maps.Keys(types)); !slices.Equal(got, want) {
		t.Fatalf("schemas %q, types %q", got, want)
	}
	for name, typ := range types {
		compile(t, validate.SchemaJSON(name))
		var root schemaNode
		if err := json.Unmarshal(validate.SchemaJSON(name), &root); err != nil {
			t.Fatal(err)
		}
		compareSchema(t, name, &root, &root, typ)
	}
	if got := validate.SchemaJSON("../json"); got != nil {
		t.Errorf("an unknown name gave %q", got)
	}
}

func compareSchema(t *testing.T, path string, root, node *schemaNode, typ reflect.Type) {
	if name, ok := strings.CutPrefix(node.Ref, "#/$defs/"); ok {
		node = root.Defs[name]
	}
	if typ.Kind() == reflect.Pointer {
		typ = typ.Elem()
	}
	if node.Type == nil || typ == reflect.TypeFor[json.RawMessage]() {
		return
	}
	want := map[reflect.Kind]string{reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer",
		reflect.Float64: "number", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object"}[typ.Kind()]
	if typ == reflect.TypeFor[time.Time]() || typ == reflect.TypeFor[[]byte]() {
		want = "string"
	}
	switch {
	case node.Type != want:
		t.Errorf("%s is %v in the schema and %s in Go", path, node.Type, typ)
	case want == "array":
		compareSchema(t, path+"[]", root, node.Items, typ.Elem())
	case node.Properties != nil:
		fields := map[string]reflect.Type{}
		for _, f := range reflect.VisibleFields(typ) {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
				fields[name] = f.Type
			}
		}
		if got, want := slices.Sorted(maps.Keys(node.Properties)), slices.Sorted(maps.Keys(fields)); !slices.Equal(got, want) {
			t.Errorf("%s has %q in the schema and %q in Go", path, got, want)
			return
		}
		for name, field := range fields {
			compareSchema(t, path+"."+name, root, node.Properties[name], field)
		}
	}
}
