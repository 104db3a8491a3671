package model

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// embedBatch is under the smallest batch limit among the common providers.
const embedBatch = 64

// Embed returns one vector for each text, in order and all of one length. The texts go in
// batches, each with its own retries and time-out.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, embedBatch) {
		batch = slices.Clone(batch)
		for i, text := range batch {
			if strings.TrimSpace(text) == "" {
				batch[i] = "." // providers refuse the whole batch over one empty text
			}
		}
		err := c.retry(ctx, func(ctx context.Context, x *exchange) error {
			request := openai.EmbeddingRequest{Input: batch, Model: openai.EmbeddingModel(c.settings.Name)}
			if _, err := c.through(x).CreateEmbeddings(ctx, request); err != nil {
				return err
			}
			more, err := readEmbeddings(x.whole, len(batch))
			vectors = append(vectors, more...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for _, vector := range vectors {
		if len(vector) == 0 || len(vector) != len(vectors[0]) {
			return nil, c.describe(&Error{Cause: ErrMalformed, Detail: "the embeddings are empty, or differ in length"})
		}
	}
	return vectors, nil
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
