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
	"github.com/baton/baton/host/internal/testkit/must"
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

// limited embeds up to limit texts at once, each as its length, and counts the texts in each request.
func limited(t *testing.T, limit int, refusal http.HandlerFunc, settings config.Model) (*Client, func() []int) {
	p := newProvider(t, func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if json.NewDecoder(r.Body).Decode(&request) != nil || len(request.Input) > limit || slices.Contains(request.Input, "refused") {
			refusal(w, r)
			return
		}
		var response openai.EmbeddingResponse
		for _, text := range request.Input {
			response.Data = append(response.Data, openai.Embedding{Embedding: []float32{float32(len(text))}})
		}
		_ = json.NewEncoder(w).Encode(response)
	})
	settings.BaseURL = p.url
	c, _ := newClient(t, settings)
	seen := 0
	return c, func() (sizes []int) {
		for _, body := range p.sent()[seen:] {
			sizes = append(sizes, strings.Count(field(t, body, "input"), ",")+1)
		}
		seen += len(sizes)
		return sizes
	}
}

func embedMany(t *testing.T, c *Client, n int) {
	t.Helper()
	var texts []string
	var want [][]float32
	for i := 1; i <= n; i++ {
		texts, want = append(texts, strings.Repeat("a", i)), append(want, []float32{float32(i)})
	}
	got, err := c.Embed(t.Context(), texts)
	must.OK(t, err)
	must.Equal(t, got, want)
}

func TestBatchLimitIsLearnt(t *testing.T) {
	for name, c := range map[string]struct {
		limit   int
		refusal http.HandlerFunc
		learnt  int
	}{
		"DashScope":          {10, failing(400, "batch size is invalid, it should not be larger than 10"), 8},
		"TEI":                {32, whole(413, `{"message":"batch size 64 > maximum allowed batch size 32","type":"Validation"}`), 32},
		"a validator":        {16, whole(422, `{"detail":[{"loc":["body","input"],"type":"too_long"}]}`), 16},
		"one at a time":      {1, failing(400, "Too many inputs. The max number of inputs is 1."), 1},
		"a limit on tokens":  {20, failing(400, "maximum context length exceeded"), 16},
		"a crash":            {4, whole(500, "Internal Server Error"), 4},
		"an error under 200": {8, failing(200, "input is too long"), 8},
		"too few vectors":    {2, whole(200, `{"data":[{"embedding":[1]},{"embedding":[2]}]}`), 2},
	} {
		t.Run(name, func(t *testing.T) {
			client, sizes := limited(t, c.limit, c.refusal, config.Model{})
			embedMany(t, client, 70)
			sizes()
			embedMany(t, client, 64)
			must.Equal(t, sizes(), slices.Repeat([]int{c.learnt}, 64/c.learnt))
		})
	}
}

func TestBatchLimitIsSet(t *testing.T) {
	c, sizes := limited(t, 10, failing(400, "no"), config.Model{Batch: 10})
	embedMany(t, c, 25)
	must.Equal(t, sizes(), []int{10, 10, 5})
}

func TestOtherFailuresTeachNoBatchLimit(t *testing.T) {
	for name, c := range map[string]struct {
		refusal http.HandlerFunc
		cause   error
		sizes   []int
	}{
		"one text":  {failing(400, "no"), ErrRejected, []int{4, 2, 1}},
		"an outage": {failing(503, "busy"), ErrDown, []int{4, 4, 4}},
		"the rate":  {failing(429, "slow down"), ErrRateLimited, []int{4, 4, 4}},
		"the key":   {failing(401, "no"), ErrKeyRefused, []int{4}},
	} {
		client, sizes := limited(t, 64, c.refusal, config.Model{})
		_, err := client.Embed(t.Context(), []string{"refused", "b", "c", "d"})
		must.Be(t, err, c.cause)
		must.Equal(t, sizes(), c.sizes, name)
		embedMany(t, client, 64)
		must.Equal(t, sizes(), []int{64}, name)
	}
}

func TestEmbedRefusesWhatDoesNotAddUp(t *testing.T) {
	for _, body := range []string{`{"data":[]}`, `{"data":[{"embedding":[1]},{"embedding":[2]},{"embedding":[3]}]}`,
		`{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`, `{"data":[{},{}]}`, `<html>`} {
		c, _ := newClient(t, config.Model{BaseURL: newProvider(t, whole(200, body)).url})
		if _, err := c.Embed(t.Context(), []string{"a", "b"}); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: got %v", body, err)
		}
	}
}
