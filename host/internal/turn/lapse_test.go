package turn_test

import (
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

func TestASecondReplicaSettlesOnlyWhatHasLapsed(t *testing.T) {
	h := hosttest.Open(t, gated, asking, recipes)
	other := hosttest.OpenWith(t, app.Options{Config: h.Config}, asking, recipes)
	without := hosttest.OpenWith(t, app.Options{Config: h.Config}, asking)
	db := storetest.SQL(t, store.Options{Dir: h.Config.Data})
	statusAfter := func(held record.Result, polling ...*hosttest.Host) string {
		var polls errgroup.Group
		for _, replica := range polling {
			polls.Go(func() error { return replica.Turns.SettleLapsed(t.Context()) })
		}
		must.OK(t, polls.Wait())
		return must.Get(h.Store.Approval(t.Context(), held.Approval.ID)).Status
	}

	held := h.Tell("weather", baking)
	must.Get(db.Exec(`ALTER TABLE approvals RENAME envelope TO hidden`))
	must.OK(t, other.Turns.SettleLapsed(t.Context()))
	must.Get(db.Exec(`ALTER TABLE approvals RENAME hidden TO envelope`))
	must.Equal(t, statusAfter(held, h, other, without), store.ApprovalPending, "though one replica lacks the receiver")

	must.Get(db.Exec(`UPDATE approvals SET expires_at = $1`, time.Now().Add(-time.Second).UnixMicro()))
	must.Equal(t, statusAfter(held, h, other), store.ApprovalExpired)
	must.Equal(t, len(h.Handled("weather")), 2, "the sender is told once")

	held = h.Tell("weather", baking)
	must.Get(db.Exec(`UPDATE approvals SET digest = 'sha256:replaced'`))
	must.Equal(t, statusAfter(held, without), store.ApprovalPending)
	must.Equal(t, statusAfter(held, other), store.ApprovalCancelled)
}
