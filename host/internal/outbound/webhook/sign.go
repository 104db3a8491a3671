package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
)

const (
	keyPrefix      = "whsec_"
	advisedKeySize = 24
)

// keys each sign every notice, so that a receiver can move from one to the next.
type keys [][]byte

// parseKeys reads one or more whsec_ keys with spaces between them. Any other text is itself the key.
func parseKeys(secret string) (keys, error) {
	secret = strings.TrimSpace(secret)
	if secret == "" {
		return nil, errors.New("is not set")
	}
	if !strings.HasPrefix(secret, keyPrefix) {
		return keys{[]byte(secret)}, nil
	}
	var all keys
	for field := range strings.FieldsSeq(secret) {
		encoded, prefixed := strings.CutPrefix(field, keyPrefix)
		key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
		if !prefixed || err != nil || len(key) == 0 {
			return nil, errors.New("has a key that is not whsec_ and base64")
		}
		all = append(all, key)
	}
	return all, nil
}

func (k keys) weak() bool {
	return slices.ContainsFunc(k, func(key []byte) bool { return len(key) < advisedKeySize })
}

// sign returns the value of the webhook-signature header.
func (k keys) sign(id, timestamp string, body []byte) string {
	signatures := make([]string, len(k))
	for i, key := range k {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + timestamp + "."))
		mac.Write(body)
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	return strings.Join(signatures, " ")
}
