package guest

import (
	"encoding/json"
	"reflect"
)

// Warm prepares the types of these values for JSON, and the stack for a call, before the host takes its
// snapshot. Whatever is not in the snapshot is repeated by every call.
func Warm(values []any) {
	for _, value := range values {
		if value != nil {
			// Encoding fills the cache of fields that decoding uses too, for every nested type.
			_, _ = json.Marshal(value)
			_, _ = json.Marshal(reflect.New(reflect.TypeOf(value)).Interface())
		}
	}
	growStack(0)
}

// growStack makes the stack deep enough for an ordinary call, which then need not copy it.
//
//go:noinline
func growStack(i int) byte {
	var frame [24 << 10]byte
	frame[i] = 1
	return frame[len(frame)-1-i]
}
