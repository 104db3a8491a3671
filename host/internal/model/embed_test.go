package model

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	openai "github.com/sashabaranov/go-openai"

	"github.com/baton/baton/host/internal/config"
)

func TestEmbedKeepsOrderAcrossBatches(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || len(request.Input) > embedBatch || slices.Contains(request.Input, "") {
			t.Errorf("got %d texts and %v", len(request.Input), err)
		}
		if requests.Add(1) == 2 {
			failing(503, "busy")(w, r)
			return
		}
		var response openai.EmbeddingResponse
		for i, text := range slices.Backward(request.Input) {
			response.Data = append(response.Data, openai.Embedding{Index: i, Embedding: []float32{float32(len(text))}})
		}
		_ = json.NewEncoder(w).Encode(response)
	}))
	defer server.Close()
	c, _ := newClient(t, config.Model{BaseURL: server.URL})
	var texts []string
	for i := range 150 {
		texts = append(texts, strings.Repeat("a", i))
	}
	vectors, err := c.Embed(t.Context(), texts)
	if err != nil || len(vectors) != len(texts) || requests.Load() != 4 {
		t.Fatalf("got %d vectors in %d requests, and %v", len(vectors), requests.Load(), err)
	}
	for i, vector := range vectors {
		if int(vector[0]) != max(i, 1) {
			t.Fatalf("vector %d is %v", i, vector)
		}
	}
}

func TestEmbedRefusesWhatDoesNotAddUp(t *testing.T) {
	for _, body := range []string{`{"data":[{"embedding":[1]}]}`, `{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`, `{"data":[{},{}]}`, `<html>`} {
		c, _ := newClient(t, config.Model{BaseURL: newProvider(t, whole(200, body)).url})
		if _, err := c.Embed(t.Context(), []string{"a", "b"}); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: got %v", body, err)
		}
	}
}
