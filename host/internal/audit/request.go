package audit

import "github.com/baton/baton/abi/validate"

// maxDecoded bounds the JSON that is decoded into lists, where "{}," grows up to fortyfold.
const maxDecoded = 4 << 20

// ReadRequest reads a guest's request as the host did. A looser reader could be shown one URL, under
// a key such as "URL", while the host acted on another.
func ReadRequest[T any](request []byte) (decoded T, ok bool) {
	if len(request) > maxDecoded || validate.Decode(request, &decoded) != nil {
		return *new(T), false
	}
	return decoded, true
}
