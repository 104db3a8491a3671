package store_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

var scope = store.KVScope{Agent: "billing", Owner: "key", User: "user"}

func TestKV(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		for _, step := range []struct {
			request string
			want    any
		}{
			{`{"op":"list"}`, `{"found":false,"keys":[]}`},
			{`{"op":"get","key":"a"}`, `{"found":false}`},
			{`{"op":"set","key":"a","value":1,"expect":1}`, store.ErrConflict},
			{`{"op":"set","key":"a","value":{"x":1.50,"y":2},"expect_absent":true,"expect":null}`, `{"found":false}`},
			{`{"op":"set","key":"a","value":2,"expect_absent":true}`, store.ErrConflict},
			{`{"op":"get","key":"a"}`, `{"found":true,"value":{"x":1.50,"y":2}}`},
			{`{"op":"set","key":"a","value":null,"expect":{"y":2, "x":1.5}}`, `{"found":true}`},
			{`{"op":"get","key":"a"}`, `{"found":true,"value":null}`},
			{`{"op":"set","key":"%\u0000","value":1}`, `{"found":false}`},
			{`{"op":"set","key":"A_","value":1}`, `{"found":false}`},
			{`{"op":"set","key":"fourth","value":1}`, store.ErrQuota},
			{`{"op":"set","key":"a","value":"` + strings.Repeat("x", 32) + `"}`, store.ErrQuota},
			{`{"op":"set","key":"a","value":"` + strings.Repeat("x", 31) + `"}`, `{"found":true}`},
			{`{"op":"list"}`, `{"found":false,"keys":["%\u0000","A_","a"]}`},
			{`{"op":"list","key":"%"}`, `{"found":false,"keys":["%\u0000"]}`},
			{`{"op":"list","key":"a"}`, `{"found":false,"keys":["a"]}`},
			{`{"op":"list","key":"_"}`, `{"found":false,"keys":[]}`},
			{`{"op":"delete","key":"A_","expect":2}`, store.ErrConflict},
			{`{"op":"delete","key":"A_","expect":1}`, `{"found":true}`},
			{`{"op":"delete","key":"A_"}`, `{"found":false}`},
			{`{"op":"set","key":"b"}`, store.ErrInvalid},
			{`{"op":"get"}`, store.ErrInvalid},
			{`{"op":"get","key":"` + strings.Repeat("k", store.MaxKey+1) + `"}`, store.ErrInvalid},
			{`{"op":"drop","key":"a"}`, store.ErrInvalid},
		} {
			var request abi.KVRequest
			must.OK(t, json.Unmarshal([]byte(step.request), &request))
			reply, err := s.KV(t.Context(), scope, request, store.KVQuota{Keys: 3, Bytes: 40}, nil)
			got, _ := json.Marshal(reply.KVReply)
			if want, _ := step.want.(error); !errors.Is(err, want) || want == nil && string(got) != step.want {
				t.Fatalf("%s: got %s, %v, want %v", step.request, got, err, step.want)
			}
		}
		for _, other := range []store.KVScope{
			{Agent: "other", Owner: "key", User: "user"}, {Agent: "billing", User: "user"}, {Agent: "billing", Owner: "key"},
		} {
			reply, err := s.KV(t.Context(), other, abi.KVRequest{Op: abi.KVGet, Key: "a"}, store.KVQuota{}, nil)
			must.OK(t, err)
			must.Equal(t, reply.Found, false)
		}
	})
}

func TestKVConditionsHoldAcrossStores(t *testing.T) {
	storetest.Each(t, func(t *testing.T, o store.Options) {
		stores := []*store.Store{storetest.Open(t, o), storetest.Open(t, o)}
		winners := func(loss error, request func(i int) abi.KVRequest) int64 {
			var won atomic.Int64
			var group errgroup.Group
			for i := range 16 {
				group.Go(func() error {
					_, err := stores[i%2].KV(t.Context(), scope, request(i), store.KVQuota{Keys: 5}, nil)
					if err == nil {
						won.Add(1)
					} else if !errors.Is(err, loss) {
						return err
					}
					return nil
				})
			}
			must.OK(t, group.Wait())
			return won.Load()
		}
		must.Equal(t, winners(store.ErrConflict, func(int) abi.KVRequest {
			return abi.KVRequest{Op: abi.KVSet, Key: "k", Value: []byte("0"), ExpectAbsent: true}
		}), 1)
		must.Equal(t, winners(store.ErrConflict, func(int) abi.KVRequest {
			return abi.KVRequest{Op: abi.KVSet, Key: "k", Value: []byte("1"), Expect: []byte("0")}
		}), 1)
		must.Equal(t, winners(store.ErrQuota, func(i int) abi.KVRequest {
			return abi.KVRequest{Op: abi.KVSet, Key: fmt.Sprint(i), Value: []byte("1")}
		}), 4)
	})
}
