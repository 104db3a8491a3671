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
	scopes     [][][]string // by agent, by topic
	space      atomic.Pointer[space]
	outage     outage
	rebuilding sync.Mutex
	stale      atomic.Bool // whether the cache is known to be another model's
}

// startEmbeddings embeds the declarations. If that fails, a later message starts another attempt.
func startEmbeddings(ctx context.Context, options Options, scopes [][][]string) *embeddings {
	e := &embeddings{embedder: options.Embedder, cache: newVectorCache(options.CacheDir, options.Embedder.Name()), scopes: scopes}
	start := time.Now()
	e.outage.record(start, e.build(ctx))
	return e
}

func (e *embeddings) build(ctx context.Context) error {
	reference, err := e.vectors(ctx, append([]string{probe}, english().background...))
	if err != nil {
		return err
	}
	s := newSpace(reference[0], reference[1:])
	for _, topics := range e.scopes {
		vectors, err := e.vectors(ctx, slices.Concat(topics...))
		if err != nil {
			return err
		}
		if len(vectors) > 0 && len(vectors[0]) != len(s.probe) {
			e.stale.Store(true)
			return errModelChanged
		}
		s.addAgent(topics, vectors)
	}
	s.calibrate()
	s.queries, _ = lru.New[[sha256.Size]byte, []float32](keptQueries) // fails only on a size below 1
	e.space.Store(s)
	e.stale.Store(false)
	e.cache.prune()
	return nil
}

// vectors embeds texts that were declared, through the cache on disk.
func (e *embeddings) vectors(ctx context.Context, texts []string) ([][]float32, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	if !e.stale.Load() {
		if vectors := e.cache.load(texts); vectors != nil {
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
	e.cache.store(texts, vectors)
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

// read returns the evidence for each agent, and the position of its nearest topic. While the
// endpoint is down it fails at once, and the attempts to recover run beside the turns.
func (e *embeddings) read(ctx context.Context, text string) ([]float64, []int, error) {
	retry, cause := e.outage.check()
	if retry {
		go e.recover(context.WithoutCancel(ctx))
	}
	if cause != nil {
		return nil, nil, cause
	}
	s, key := e.space.Load(), sha256.Sum256([]byte(text))
	vector, ok := s.queries.Get(key)
	if !ok {
		start := time.Now()
		var err error
		vector, err = e.embedQuery(ctx, s, text)
		if errors.Is(err, errModelChanged) && e.rebuilding.TryLock() {
			// This turn waits: a process that lives for one turn would otherwise never mend the cache.
			if err = e.build(ctx); err == nil {
				s = e.space.Load()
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
	evidence, topics := s.read(vector)
	return evidence, topics, nil
}

func (e *embeddings) embedQuery(ctx context.Context, s *space, text string) ([]float32, error) {
	texts := []string{text}
	if !s.verified.Load() {
		texts = append(texts, probe)
	}
	vectors, err := e.embed(ctx, texts, queryTimeout)
	if err != nil {
		return nil, err
	}
	const same = 0.98 // servers differ a little from batch to batch
	if len(vectors[0]) != len(s.probe) || len(texts) > 1 && dot(vectors[1], s.probe) < same*dot(s.probe, s.probe) {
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
	s := e.space.Load()
	if s != nil && !e.stale.Load() {
		s.verified.Store(false)
		_, err = e.embedQuery(ctx, s, probe)
	}
	if s == nil || e.stale.Load() {
		err = e.build(ctx)
	}
	e.outage.record(start, err)
}
