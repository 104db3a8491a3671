package store_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

type file struct {
	store.Attachment
	body []byte
}

func newFile(seed byte, size int) file {
	body := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(body)
	digest := fmt.Sprintf("%x", sha256.Sum256(body))
	return file{store.Attachment{
		ID: fmt.Sprint("file-", seed), Name: fmt.Sprint("passport-", seed, ".png"), Type: "image/png", Digest: digest, Size: size, Sources: []byte(`[]`),
	}, body}
}

func attach(tb testing.TB, s *store.Store, id string, files ...file) error {
	l, err := s.Acquire(tb.Context(), id)
	if err != nil {
		return err
	}
	defer l.Release()
	for _, f := range files {
		l.KeepAttachment(f.Attachment, f.body)
	}
	return l.Commit(tb.Context(), nextTurn(l, "see this"))
}

func (f file) readFrom(tb testing.TB, s *store.Store) error {
	body, err := s.ReadAttachment(tb.Context(), f.Digest, 0, math.MaxInt)
	if err == nil && !bytes.Equal(body, f.body) {
		return errors.New("other bytes came back")
	}
	return err
}

func TestAnAttachmentReadsTheSameBeforeAndAfterItIsWritten(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		ctx, f, impostor := t.Context(), newFile(1, 600_000), newFile(2, 10)
		impostor.ID = f.ID
		l := acquire(t, s, "c")
		l.KeepAttachment(f.Attachment, f.body)
		refused := nextTurn(l, "hello")
		turn(t, s, "other", "hello", func(c *store.Commit) { c.NewApproval = &store.Approval{ID: "a"} })
		refused.NewApproval = &store.Approval{ID: "a"}
		must.Be(t, l.Commit(ctx, refused), store.ErrConflict)
		must.Be(t, f.readFrom(t, s), store.ErrNotFound)
		for range 2 {
			l.KeepAttachment(impostor.Attachment, impostor.body)
			must.Equal(t, must.Get(l.Attachment(ctx, f.ID)), f.Attachment)
			must.Equal(t, fmt.Sprint(l.AttachmentTotals(ctx)), "1 600000 <nil>")
			for _, r := range [][3]int{{0, 1, 1}, {262_143, 2, 2}, {262_144, 262_144, 262_144}, {5, math.MaxInt, 599_995}, {600_000, 1, 0}, {7, 0, 0}} {
				must.Equal(t, bytes.Equal(must.Get(l.ReadAttachment(ctx, f.Digest, r[0], r[1])), f.body[r[0]:][:r[2]]), true, fmt.Sprint(r))
			}
			must.Equal(t, len(must.Get(l.ReadAttachment(ctx, f.Digest, math.MaxInt, math.MaxInt))), 0)
			_, err := l.ReadAttachment(ctx, f.Digest, -1, 1)
			must.Be(t, err, store.ErrInvalid)
			_, err = l.Attachment(ctx, "unknown")
			must.Be(t, err, store.ErrNotFound)
			must.OK(t, l.Commit(ctx, nextTurn(l, "hello")))
		}
		must.Be(t, impostor.readFrom(t, s), store.ErrNotFound)
		must.Equal(t, must.Get(s.Attachment(ctx, "c", f.ID)), f.Attachment)
		_, err := s.Attachment(ctx, "other", f.ID)
		must.Be(t, err, store.ErrNotFound)
	})
}

func TestBytesGoWithTheLastConversationThatHasThem(t *testing.T) {
	for way, erase := range map[string]func(*testing.T, *store.Store) (int, error){
		"conversation": func(t *testing.T, s *store.Store) (int, error) { return 1, s.Erase(t.Context(), "b", "asked") },
		"user": func(t *testing.T, s *store.Store) (int, error) {
			return s.EraseUser(t.Context(), ann.Owner, ann.User, "asked")
		},
		"retention": func(t *testing.T, s *store.Store) (int, error) {
			return s.EraseIdle(t.Context(), time.Now().Add(time.Hour), "retention")
		},
	} {
		t.Run(way, func(t *testing.T) {
			storetest.Each(t, func(t *testing.T, o store.Options) {
				s, shared, own := storetest.Open(t, o), newFile(1, 300_000), newFile(2, 100)
				must.OK(t, attach(t, s, "a", shared, own))
				must.OK(t, attach(t, s, "b", shared))
				must.OK(t, s.Erase(t.Context(), "a", "asked"))
				must.OK(t, shared.readFrom(t, s))
				must.Be(t, own.readFrom(t, s), store.ErrNotFound)
				_, err := s.Attachment(t.Context(), "a", shared.ID)
				must.Be(t, err, store.ErrNotFound)
				must.Equal(t, o.URL != "" || filesHold(t, o.Dir, shared.body[:32]), true)

				must.Equal(t, must.Get(erase(t, s)), 1)
				must.Be(t, shared.readFrom(t, s), store.ErrNotFound)
				must.Equal(t, must.Get(s.CountChunks(t.Context())), 0)
				for _, trace := range [][]byte{own.body[:32], shared.body[:32], shared.body[150_000:][:32], shared.body[299_980:], []byte(shared.Digest), []byte(shared.Name)} {
					must.Equal(t, o.URL == "" && filesHold(t, o.Dir, trace), false)
				}
			})
		})
	}
}

func TestAFileIsStoredOnce(t *testing.T) {
	o := storetest.SQLite(t)
	s, f := storetest.Open(t, o), newFile(1, 2<<20)
	for i := range 3 {
		must.OK(t, attach(t, s, fmt.Sprint("c", i), f))
	}
	must.OK(t, s.Close())
	if size := must.Get(os.Stat(filepath.Join(o.Dir, "baton.db"))).Size(); size < 2<<20 || size > 3<<20 {
		t.Errorf("the database has %d bytes", size)
	}
}

func TestAnErasureCannotTakeTheBytesThatAnotherReplicaIsStoring(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		stores := []*store.Store{storetest.Open(t, o), storetest.Open(t, o)}
		files := []file{newFile(1, 100), newFile(2, 100), newFile(3, 100)}
		for round := range 12 {
			// Each replica erases its last conversation while the other stores the same files, in another order.
			var group errgroup.Group
			for i, s := range stores {
				group.Go(func() error { return attach(t, s, fmt.Sprint(i, "-", round), files[i], files[2], files[1-i]) })
				if round > 0 {
					group.Go(func() error { return s.Erase(t.Context(), fmt.Sprint(i, "-", round-1), "asked") })
				}
			}
			must.OK(t, group.Wait())
			for _, f := range files {
				must.OK(t, f.readFrom(t, stores[0]))
			}
		}
		var group errgroup.Group
		for i, s := range stores {
			group.Go(func() error { return s.Erase(t.Context(), fmt.Sprint(i, "-11"), "asked") })
		}
		must.OK(t, group.Wait())
		must.Equal(t, must.Get(stores[0].CountChunks(t.Context())), 0)
	})
}
