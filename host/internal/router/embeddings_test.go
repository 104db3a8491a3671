package router_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/baton/baton/host/internal/router"
)

// meanings has words that belong together, a group to a line.
var meanings = []string{
	"bin rubbish recycling collected sofa fridge waste rubble mattress seagulls sacks",
	"permit parking park fine towed penalty warden clamped",
	"book books novel library audiobooks study desk",
}

// bagOfWords stands in for an embedding model. All it knows is meanings.
type bagOfWords struct {
	mu     sync.Mutex
	salt   string  // another salt is another model
	extra  int     // dimensions beyond the usual
	common float32 // added to every dimension, as in models that find all texts alike
	deaf   bool    // its vectors say nothing of a text, as an English model's do of Chinese
	fault  func(context.Context) ([][]float32, error)
	texts  []string
}

func (b *bagOfWords) Name() string { return "bag/of:words" }

func (b *bagOfWords) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.fault != nil {
		return b.fault(ctx)
	}
	b.texts = append(b.texts, texts...)
	var vectors [][]float32
	for _, text := range texts {
		v := slices.Repeat([]float32{b.common}, 512+b.extra)
		for _, w := range strings.Fields(router.Canonical(text)) {
			if group := slices.IndexFunc(meanings, func(words string) bool { return slices.Contains(strings.Fields(words), w) }); group >= 0 && !b.deaf {
				v[crc32.ChecksumIEEE([]byte(b.salt+meanings[group]))%512] += 3
			}
			if b.deaf {
				w = text
			}
			if len(w) > 2 {
				v[crc32.ChecksumIEEE([]byte(b.salt+w))%512]++
			}
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
}

func expectTier(t *testing.T, r *router.Router, message, agent, tier string, notes int) {
	t.Helper()
	if d := r.Route(t.Context(), router.Query{Message: message}); d.Agent != agent || d.Tier != tier || len(d.Notes) != notes {
		t.Errorf("%q: got %+v, want %q by %s with %d notes", message, d, agent, tier, notes)
	}
}

func TestEmbeddingsAdaptToTheModelsScale(t *testing.T) {
	expectTier(t, train(t, town(), router.Options{}), puzzling, "", router.TierLocal, 0)
	for _, common := range []float32{0, 0.3} {
		r := train(t, town(), router.Options{Embedder: &bagOfWords{common: common}})
		expectTier(t, r, puzzling, "waste", router.TierEmbeddings, 0)
		expectTier(t, r, "appeal this parking fine", "parking", router.TierEmbeddings, 0)
		expectTier(t, r, "play some jazz", "", router.TierEmbeddings, 0)
	}
}

func TestVectorsAreCached(t *testing.T) {
	dir := t.TempDir()
	embedded := func(profiles []router.Profile) []string {
		e := &bagOfWords{}
		r := train(t, profiles, router.Options{Embedder: e, CacheDir: dir})
		trained := len(e.texts)
		expectTier(t, r, puzzling, "waste", router.TierEmbeddings, 0)
		once := len(e.texts)
		if expectTier(t, r, puzzling, "waste", router.TierEmbeddings, 0); len(e.texts) != once {
			t.Error("a repeated message was embedded again")
		}
		return e.texts[:trained]
	}
	all := embedded(town())
	if again := embedded(town()); len(again) != 0 {
		t.Errorf("embedded again: %q", again)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	if len(files) != len(town())+1 {
		t.Fatalf("want a file for each agent and the background, and none for a user's message: %q", files)
	}
	changed := town()
	named(changed, "library").Examples = list("join the reading group")
	if again := embedded(changed); !slices.Contains(again, "join the reading group") || slices.Contains(again, "appeal a parking fine") {
		t.Errorf("after a change to one agent: %q", again)
	}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		data[9] ^= 1
		if err := os.WriteFile(file, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if again := embedded(town()); len(again) != len(all) {
		t.Errorf("after damage to the cache, %d of %d texts were embedded", len(again), len(all))
	}
}

func TestEmbeddingsThatAreDownAtTrainingRecover(t *testing.T) {
	for name, fault := range map[string]func(context.Context) ([][]float32, error){
		"refused": func(context.Context) ([][]float32, error) { return nil, errors.New("connection refused") },
		"too few": func(context.Context) ([][]float32, error) { return [][]float32{{1}}, nil },
		"not finite": func(context.Context) ([][]float32, error) {
			return slices.Repeat([][]float32{{float32(math.NaN())}}, 64), nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := &bagOfWords{fault: fault}
				r := train(t, town(), router.Options{Embedder: e})
				expectTier(t, r, "my bin is full", "waste", router.TierLocal, 1)
				synctest.Wait()
				e.fault = nil
				expectTier(t, r, "my bin is full", "waste", router.TierLocal, 1)
				synctest.Wait()
				expectTier(t, r, puzzling, "waste", router.TierEmbeddings, 0)
			})
		})
	}
}

func TestOnlyOneTurnWaitsForEmbeddingsThatHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &bagOfWords{}
		r := train(t, town(), router.Options{Embedder: e})
		e.fault = func(ctx context.Context) ([][]float32, error) { <-ctx.Done(); return nil, ctx.Err() }
		waited := 0
		for i := range 20 {
			start := time.Now()
			if expectTier(t, r, fmt.Sprint("my bin is full ", i), "waste", router.TierLocal, 1); time.Since(start) > 0 {
				waited++
			}
			time.Sleep(time.Minute)
		}
		if waited != 1 {
			t.Errorf("%d turns waited", waited)
		}
	})
}

func TestAnotherModelUnderTheSameName(t *testing.T) {
	for _, other := range []*bagOfWords{{salt: "other"}, {extra: 8}} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			train(t, town(), router.Options{Embedder: &bagOfWords{}, CacheDir: dir})
			r := train(t, town(), router.Options{Embedder: other, CacheDir: dir})
			expectTier(t, r, puzzling, "waste", router.TierEmbeddings, 0)
		})
	}
}
