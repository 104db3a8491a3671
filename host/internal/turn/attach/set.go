package attach

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"sync"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn/mask"
)

// An id has no digits, so that no mask takes it for a number.
const idPrefix, idLetters = "att_", 24

var idPattern = regexp.MustCompile(idPrefix + `[a-z]{24}`)

// ErrUnknown does not say whether there is such a file, since an agent may not learn that.
var ErrUnknown = errors.New("this conversation has no attachment of that id, of a type that is needed and granted")

// Set is the files of the conversation whose lease a turn holds. Delegates use it side by side.
type Set struct {
	Lease  *store.Lease
	Salt   []byte
	Limits config.AttachmentLimits
	Masks  *mask.Masks

	// adding keeps two delegates from both taking the last room.
	adding sync.Mutex
}

// Add keeps files that carry those sources, all or none, and returns their records. Plugins and their tools may
// fill only half of a conversation, so that its people can still attach.
func (s *Set) Add(ctx context.Context, sources record.Sources, byPlugin bool, files ...File) ([]record.Attachment, error) {
	s.adding.Lock()
	defer s.adding.Unlock()
	count, bytes, err := s.Lease.AttachmentTotals(ctx)
	if err != nil {
		return nil, err
	}
	carried, _ := json.Marshal(sources) // They are strings.
	added, grows := make([]record.Attachment, len(files)), false
	for i, file := range files {
		reference := abi.Attachment{ID: s.idOf(file, carried), Name: file.Name, Type: file.Type, Size: len(file.Body)}
		added[i] = record.Attachment{Attachment: reference, Digest: file.Digest, Sources: sources}
		if _, err := s.Lease.Attachment(ctx, reference.ID); errors.Is(err, store.ErrNotFound) {
			count, bytes, grows = count+1, bytes+int64(reference.Size), true
		} else if err != nil {
			return nil, err
		}
	}
	if err := s.checkRoom(count, bytes, byPlugin); grows && err != nil {
		return nil, err
	}
	for i, a := range added {
		s.Lease.KeepAttachment(store.Attachment{ID: a.ID, Name: a.Name, Type: a.Type, Digest: a.Digest, Size: a.Size, Sources: carried}, files[i].Body)
	}
	return added, nil
}

func (s *Set) checkRoom(count int, bytes int64, byPlugin bool) error {
	most, size := s.Limits.PerConversation, s.Limits.ConversationSize
	const limits = "a conversation may have %d attachments, of %s together (attachments.per_conversation and conversation_size)"
	switch {
	case count > most || bytes > int64(size):
		return overLimit(limits+"; start a new one", most, size)
	case byPlugin && (count > (most+1)/2 || bytes > int64(size)/2):
		return overLimit(limits+", and agents and tools may fill half of that", most, size)
	}
	return nil
}

// idOf is the same for the same file from the same sources, so one that is sent again takes no more room.
func (s *Set) idOf(file File, carried []byte) string {
	mac := hmac.New(sha256.New, s.Salt)
	_ = json.NewEncoder(mac).Encode([]string{"attachment", file.Digest, file.Name, file.Type, string(carried)})
	id := mac.Sum(nil)[:idLetters]
	for i := range id {
		id[i] = 'a' + id[i]%26
	}
	return idPrefix + string(id)
}

// Find returns an attachment, unless its type is not among the reader's rights or one of its sources is kept from it.
func (s *Set) Find(ctx context.Context, reader *roster.Agent, id string) (record.Attachment, error) {
	if len(reader.Rights.Attachments) == 0 || idPattern.FindString(id) != id {
		return record.Attachment{}, ErrUnknown
	}
	stored, err := s.Lease.Attachment(ctx, id)
	found := record.Attachment{Attachment: abi.Attachment{ID: id, Name: stored.Name, Type: stored.Type, Size: stored.Size}, Digest: stored.Digest}
	if err == nil {
		err = json.Unmarshal(stored.Sources, &found.Sources)
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && (!reader.Rights.Attachments.Cover(found.Type) || policy.Barred(reader, found.Sources) != "") {
		return record.Attachment{}, ErrUnknown
	}
	return found, err
}

// Shown is a reference as a plugin reads it. A masked value in its name is left out, for every reader alike.
func (s *Set) Shown(a abi.Attachment) abi.Attachment {
	a.Name = s.Masks.Blank(a.Name)
	return a
}

// Readable returns those of some references whose type the reader may read, as it reads them.
func (s *Set) Readable(reader *roster.Agent, all []abi.Attachment) (readable []abi.Attachment) {
	for _, a := range all {
		if reader.Rights.Attachments.Cover(a.Type) {
			readable = append(readable, s.Shown(a))
		}
	}
	return readable
}

// IDsIn returns the first ids that a document mentions, each once.
func IDsIn(document []byte, most int) (ids []string) {
	for _, id := range idPattern.FindAll(document, -1) {
		if len(ids) < most && !slices.Contains(ids, string(id)) {
			ids = append(ids, string(id))
		}
	}
	return ids
}
