package store_test

import (
	"testing"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestAChargeHoldsItsMostUntilItIsSettledOrExpires(t *testing.T) {
	each(t, func(t *testing.T, s *store.Store) {
		ctx, now := t.Context(), time.Now()
		charge := func(id string, expires time.Duration) store.Charge {
			return store.Charge{ID: id, Agent: "a", Vendor: "v", At: now, TokensIn: 10, TokensOut: 5, Most: 600, Expires: now.Add(expires)}
		}
		usage := func() []store.Usage { return must.Get(s.Usage(ctx, time.Time{}, time.Time{})) }
		for _, c := range []store.Charge{charge("orphan", -time.Minute), charge("1", time.Hour), charge("2", time.Hour)} {
			must.OK(t, s.Reserve(ctx, c, store.TokenLimits{Agent: 1000}))
		}
		must.Be(t, s.Reserve(ctx, charge("3", time.Hour), store.TokenLimits{Agent: 1000}), store.ErrTokensReserved)
		must.Equal(t, usage(), []store.Usage{{Agent: "a", Vendor: "v", ModelCalls: 3, TokensIn: 30, TokensOut: 15, TokensEstimated: 45}})

		for range 2 {
			must.OK(t, s.Settle(ctx, charge("1", 0), store.Usage{ModelCalls: 1, TokensIn: 300}))
		}
		must.OK(t, s.Reserve(ctx, charge("3", time.Hour), store.TokenLimits{Agent: 1000}))
		must.OK(t, s.Settle(ctx, charge("2", 0), store.Usage{ModelCalls: 1, TokensOut: 685}))
		must.Be(t, s.Reserve(ctx, charge("4", time.Hour), store.TokenLimits{Agent: 1000}), store.ErrTokensSpent)
		must.Equal(t, usage(), []store.Usage{{Agent: "a", Vendor: "v", ModelCalls: 4, TokensIn: 320, TokensOut: 695, TokensEstimated: 30}})
	})
}
