package turn

import (
	"context"
	"encoding/json"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

const (
	cachedTurns   = 8192
	maxCachedTurn = 16 << 10
)

// archive reads stored turns. They never change, so the latest are kept decoded.
type archive struct {
	store *store.Store
	cache *lru.Cache[turnKey, *record.Turn]
}

// turnKey names a conversation by its salt, which is new when an erased id is used again.
type turnKey struct {
	salt   string
	number int
}

func newArchive(stored *store.Store) *archive {
	cache, _ := lru.New[turnKey, *record.Turn](cachedTurns) // Fails only for a size below one.
	return &archive{store: stored, cache: cache}
}

// turns returns those turns of a conversation, in the order asked. They must not be changed.
func (a *archive) turns(ctx context.Context, conversation store.Conversation, numbers []int) ([]*record.Turn, error) {
	salt := string(conversation.Salt)
	turns := make([]*record.Turn, len(numbers))
	var missing []int
	for i, number := range numbers {
		if turns[i], _ = a.cache.Get(turnKey{salt, number}); turns[i] == nil {
			missing = append(missing, number)
		}
	}
	if missing == nil {
		return turns, nil
	}

	rows, err := a.store.Turns(ctx, conversation.ID, missing)
	if err != nil {
		return nil, err
	}
	read := map[int]*record.Turn{}
	for _, row := range rows {
		if read[row.Number], err = Decode(row); err != nil {
			return nil, err
		}
		a.keep(conversation, read[row.Number], len(row.Record))
	}
	for i, number := range numbers {
		if turns[i] == nil {
			turns[i] = read[number]
		}
		if turns[i] == nil {
			return nil, fmt.Errorf("turn %d of conversation %q is missing from the store; run `baton audit verify`", number, conversation.ID)
		}
	}
	return turns, nil
}

func (a *archive) keep(conversation store.Conversation, turn *record.Turn, size int) {
	if size <= maxCachedTurn {
		a.cache.Add(turnKey{string(conversation.Salt), turn.Result.Turn}, turn)
	}
}

// Decode reads a stored turn.
func Decode(stored store.TurnRow) (*record.Turn, error) {
	turn := new(record.Turn)
	if err := json.Unmarshal(stored.Record, turn); err != nil {
		return nil, fmt.Errorf("turn %d cannot be read, so the store is damaged; run `baton audit verify`: %w", stored.Number, err)
	}
	return turn, nil
}
