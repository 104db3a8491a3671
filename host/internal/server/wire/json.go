package wire

import (
	"net/http"

	"github.com/baton/baton/host/internal/storage/record"
)

// WriteJSON answers with a value that cannot fail to encode: a protocol's own shapes, and JSON that the host has checked.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	encoded, _ := record.Encode(value)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encoded)
}
