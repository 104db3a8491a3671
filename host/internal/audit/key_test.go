package audit_test

import (
	"sync"
	"testing"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/config"
)

func TestHostsThatStartTogetherMakeOneKey(t *testing.T) {
	t.Parallel()
	for range 20 {
		cfg, keys := &config.Config{Data: t.TempDir()}, make([]string, 8)
		var starts sync.WaitGroup
		for i := range keys {
			starts.Go(func() {
				key, err := audit.SigningKey(cfg)
				if keys[i] = string(key); err != nil {
					t.Error(err)
				}
			})
		}
		starts.Wait()
		for _, key := range keys {
			if key != keys[0] {
				t.Fatal("two hosts sign with different keys")
			}
		}
	}
}
