package wire

import "github.com/baton/baton/abi"

// EncodeKVRequest writes the request of a kv call.
func EncodeKVRequest(k *abi.KVRequest) []byte {
	out := append(make([]byte, 0, 64+len(k.Key)+len(k.Value)+len(k.Expect)), `{"op":`...)
	out = appendString(append(appendString(out, k.Op), `,"key":`...), k.Key)
	out = appendRaw(appendRaw(out, `,"value":`, k.Value), `,"expect":`, k.Expect)
	if k.ExpectAbsent {
		out = append(out, `,"expect_absent":true`...)
	}
	return append(out, '}')
}

// DecodeKVReply reads the "ok" of a kv call.
func DecodeKVReply(data []byte) (k abi.KVReply, err error) {
	r := &reader{data: data}
	r.fields(func(key string) {
		switch key {
		case "found":
			k.Found = r.bool()
		case "value":
			k.Value = r.raw()
		case "keys":
			k.Keys = r.strings()
		default:
			r.raw()
		}
	})
	return k, r.finish()
}
