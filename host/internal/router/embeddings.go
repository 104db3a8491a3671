package router

import (
	"context"
	"crypto/sha256"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	queryTimeout = 5 * time.Second
	// batchTimeout leaves a local server the time to load its model.
	batchTimeout = 30 * time.Second
	batchSize    = 64
	keptQueries  = 1024
	// probe is embedded beside the first message. If its vector is not the cached one, another
	// model now serves under the same name.
	probe = "which model is this?"
)

var (
	errModelChanged = errors.New("the model behind that name has changed, and the declarations are being embedded again")
	errBadVectors   = errors.New("the vectors are missing, not finite, or of different lengths")
)

// embeddings is the second tier. Unlike the rest of a router it changes: it goes down and recovers.
type embeddings struct {
	embedder   Embedder
	cache      vectorCache
	scopes     [][]group
	rehearsal  *rehearsal
	built      atomic.Pointer[embedded]
	outage     outage
	rebuilding sync.Mutex
	stale      atomic.Bool // whether the cache is known to be another model's
}

// embedded is the marketplace as one model sees it.
type embedded struct {
	*space
	scale scale
	probe []float32
	// labels and queries hold the vectors of users' messages, which never go to disk.
	labels   map[string][]float32
	queries  *lru.Cache[[sha256.Size]byte, []float32]
	verified atomic.Bool // whether the endpoint was seen to give these same vectors
}

// startEmbeddings embeds the declarations. If that fails, a later message starts another attempt.
func startEmbeddings(ctx context.Context, options Options, scopes [][]group, rehearsed *rehearsal, previous *Router) *embeddings {
	e := &embeddings{embedder: options.Embedder, cache: newVectorCache(options.CacheDir, options.Embedder.Name()), scopes: scopes, rehearsal: rehearsed}
	var earlier *embedded
	if previous != nil && previous.embeddings != nil {
		earlier = previous.embeddings.built.Load()
	}
	start := time.Now()
	e.outage.record(start, e.build(ctx, earlier))
	return e
}

// build takes the labels' vectors from earlier, if that is not nil and is of the same model.
func (e *embeddings) build(ctx context.Context, earlier *embedded) error {
	vectors := map[string][]float32{}
	take := func(texts []string, cache vectorCache) error {
		more, err := e.vectors(ctx, texts, cache)
		for i, v := range more {
			if vectors[texts[i]] = v; len(v) != len(vectors[probe]) {
				e.stale.Store(true)
				return errModelChanged
			}
		}
		return err
	}
	if err := take(append([]string{probe}, english().background...), e.cache); err != nil {
		return err
	}
	built := &embedded{probe: vectors[probe], labels: map[string][]float32{}}
	var labels, missing []string
	for _, groups := range e.scopes {
		topics := declared(groups)
		if err := take(slices.Concat(textsIn(topics)...), e.cache); err != nil {
			return err
		}
		labels = append(labels, slices.Concat(textsIn(groups[len(topics):])...)...)
	}
	for _, text := range labels {
		if earlier != nil && earlier.labels[text] != nil && isSame(earlier.probe, built.probe) {
			vectors[text] = earlier.labels[text]
		}
	}
	// The rehearsal may have kept another of two copies.
	for _, groups := range slices.Concat(e.scopes, e.rehearsal.scopes) {
		missing = append(missing, slices.DeleteFunc(slices.Concat(textsIn(groups)...), func(text string) bool { return vectors[text] != nil })...)
	}
	if err := take(slices.Compact(slices.Sorted(slices.Values(missing))), vectorCache{}); err != nil {
		return err
	}
	for _, text := range labels {
		built.labels[text] = vectors[text]
	}
	built.space, built.scale = newSpace(e.scopes, vectors), e.rehearsal.measureWith(vectors)
	built.queries, _ = lru.New[[sha256.Size]byte, []float32](keptQueries) // fails only on a size below 1
	e.built.Store(built)
	e.stale.Store(false)
	e.cache.prune()
	return nil
}

// isSame reports whether two vectors of the probe are one model's. Servers differ a little from batch to batch.
func isSame(a, b []float32) bool { return len(a) == len(b) && dot(a, b) >= 0.98*dot(a, a) }

// vectors embeds texts through a cache.
func (e *embeddings) vectors(ctx context.Context, texts []string, cache vectorCache) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	if !e.stale.Load() {
		if vectors := cache.load(texts); vectors != nil {
			return vectors, nil
		}
	}
	var vectors [][]float32
	for batch := range slices.Chunk(texts, batchSize) {
		more, err := e.embed(ctx, batch, batchTimeout)
		if err != nil {
			return nil, err
		}
		if vectors = append(vectors, more...); len(more[0]) != len(vectors[0]) {
			return nil, errBadVectors
		}
	}
	cache.store(texts, vectors)
	return vectors, nil
}

// embed returns checked vectors of length one.
func (e *embeddings) embed(ctx context.Context, texts []string, timeout time.Duration) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	given, err := e.embedder.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	if len(given) != len(texts) {
		return nil, errBadVectors
	}
	vectors := make([][]float32, len(given))
	for i, v := range given {
		if squares := dot(v, v); len(v) == 0 || len(v) != len(given[0]) || math.IsNaN(squares) || math.IsInf(squares, 0) {
			return nil, errBadVectors
		}
		vectors[i] = normalise(slices.Clone(v))
	}
	return vectors, nil
}

// locate returns a text's vector, and the marketplace as the same model sees it. While the
// endpoint is down it fails at once, and the attempts to recover run beside the turns.
func (e *embeddings) locate(ctx context.Context, text string) ([]float32, *embedded, error) {
	retry, cause := e.outage.check()
	if retry {
		go e.recover(context.WithoutCancel(ctx))
	}
	if cause != nil {
		return nil, nil, cause
	}
	s, key := e.built.Load(), sha256.Sum256([]byte(text))
	vector, ok := s.queries.Get(key)
	if !ok {
		start := time.Now()
		var err error
		vector, err = e.embedQuery(ctx, s, text)
		if errors.Is(err, errModelChanged) && e.rebuilding.TryLock() {
			// This turn waits: a process that lives for one turn would otherwise never mend the cache.
			if err = e.build(ctx, nil); err == nil {
				s = e.built.Load()
				vector, err = e.embedQuery(ctx, s, text)
			}
			e.rebuilding.Unlock()
		}
		if err != nil {
			if ctx.Err() == nil && !isAboutRequest(err) {
				e.outage.record(start, err)
			}
			return nil, nil, err
		}
		s.queries.Add(key, vector)
	}
	return vector, s, nil
}

func (e *embeddings) embedQuery(ctx context.Context, s *embedded, text string) ([]float32, error) {
	texts := []string{text}
	if !s.verified.Load() {
		texts = append(texts, probe)
	}
	vectors, err := e.embed(ctx, texts, queryTimeout)
	if err != nil {
		return nil, err
	}
	if len(vectors[0]) != len(s.probe) || len(texts) > 1 && !isSame(s.probe, vectors[1]) {
		e.stale.Store(true)
		return nil, errModelChanged
	}
	s.verified.Store(true)
	return vectors[0], nil
}

// recover makes one attempt to bring the tier back. Each of its calls has a time-out, so it ends.
func (e *embeddings) recover(ctx context.Context) {
	start := time.Now()
	var err error
	s := e.built.Load()
	if s != nil && !e.stale.Load() {
		s.verified.Store(false)
		_, err = e.embedQuery(ctx, s, probe)
	}
	if s == nil || e.stale.Load() {
		err = e.build(ctx, nil)
	}
	e.outage.record(start, err)
}
