package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// embedBatch is under the batch limit of most providers.
const embedBatch = 64

// Embed returns one vector for each text, in order and all of one length. The texts go in batches,
// each with its own retries and time-out. A batch that is refused is halved, since servers report
// their limits in any words.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	size := cmp.Or(int(c.batch.Load()), c.settings.Batch, embedBatch)
	retries, split := c.retries, false
	for rest := texts; len(rest) > 0; {
		batch := rest[:min(size, len(rest))]
		more, err := c.embed(ctx, batch, retries)
		if err == nil {
			vectors, rest, retries = append(vectors, more...), rest[len(batch):], c.retries
			continue
		}
		failure, ok := errors.AsType[*Error](err)
		if !ok || len(batch) == 1 || !mayBeTooMany(failure) {
			return nil, err
		}
		if size, split = (len(batch)+1)/2, true; worthRetrying(failure, nil) {
			retries = 0 // they are spent
		}
	}
	// Only now is it known that no one text was at fault. A pair may hold a user's long message, and
	// says little about counts.
	if split && len(texts) > 2 {
		c.batch.Store(int64(size))
	}
	for _, vector := range vectors {
		if len(vector) == 0 || len(vector) != len(vectors[0]) {
			return nil, c.describe(&Error{Cause: ErrMalformed, Detail: "the embeddings are empty, or differ in length"})
		}
	}
	return vectors, nil
}

// mayBeTooMany leaves out an outage and a limit on rate, whose end would pass for the effect of halving.
func mayBeTooMany(failure *Error) bool {
	if failure.Cause == ErrDown {
		return failure.Status == http.StatusInternalServerError || failure.Status == 0 && containsAny(strings.ToLower(failure.Detail), "batch", "input", "too many")
	}
	return slices.Contains([]error{ErrRejected, ErrContextTooLong, ErrTooLarge, ErrMalformed}, failure.Cause)
}

func (c *Client) embed(ctx context.Context, texts []string, retries int) (vectors [][]float32, err error) {
	texts = slices.Clone(texts)
	for i, text := range texts {
		if strings.TrimSpace(text) == "" {
			texts[i] = "." // providers refuse the whole batch over one empty text
		}
	}
	err = c.retry(ctx, retries, func(ctx context.Context, x *exchange) (err error) {
		if err := c.setBody(x, object{"model": c.settings.Name, "input": texts}); err != nil {
			return err
		}
		if _, err := c.through(x).CreateEmbeddings(ctx, openai.EmbeddingRequest{Model: openai.EmbeddingModel(c.settings.Name)}); err != nil {
			return err
		}
		vectors, err = readEmbeddings(x.whole, len(texts))
		return err
	}, nil)
	return vectors, err
}

func readEmbeddings(data []byte, want int) ([][]float32, error) {
	var response struct {
		Data  []openai.Embedding `json:"data"`
		Error json.RawMessage    `json:"error"`
	}
	if err := json.Unmarshal(data, &response); err != nil {
		return nil, undecodable(data, err)
	}
	if present(response.Error) {
		return nil, providerError(0, data)
	}
	if len(response.Data) != want {
		return nil, malformed(fmt.Errorf("%d embeddings for %d texts", len(response.Data), want))
	}
	// The sort is stable, so a provider that leaves out the indexes keeps its order.
	slices.SortStableFunc(response.Data, func(a, b openai.Embedding) int { return a.Index - b.Index })
	vectors := make([][]float32, want)
	for i, embedding := range response.Data {
		vectors[i] = embedding.Embedding
	}
	return vectors, nil
}
