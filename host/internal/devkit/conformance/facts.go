package conformance

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/turn"
)

func (c *conversation) checkShared(s *subject) {
	for author, facts := range c.Shared {
		path, size := "shared."+author, 0
		if err := validate.Name(author); err != nil {
			c.faultf(path, "must be the agent that shared the facts under it, and %v", err)
		} else if author == s.plugin.Name || author == senderName(s.plugin) {
			c.faultf(path, "this name is taken; name another agent as the author")
		}
		for key, value := range facts {
			if size += len(value); !slices.Contains(s.plugin.Identity.Needs.Context, key) {
				c.faultf(path+"."+key, "the plugin would never get it; list the key under needs.context")
			}
		}
		if size > turn.MaxFacts {
			c.faultf(path, "one agent's facts may have %d KiB together; shorten them", turn.MaxFacts>>10)
		}
	}
}

// shareFacts opens a conversation with a turn for each author, so that the plugin gets their facts as from any agent.
func (st *stage) shareFacts(ctx context.Context, conversation string) error {
	for _, author := range slices.Sorted(maps.Keys(st.setting.Shared)) {
		s := st.standIns[author]
		usual := s.outcome
		s.outcome = abi.Outcome{Kind: abi.KindDone, Text: "Noted.", Share: st.setting.Shared[author]}
		_, err := st.host.Turns.Run(ctx, turn.Request{Conversation: conversation, Message: "Hello.", Agent: author})
		if s.outcome = usual; err != nil {
			return err
		}
	}
	return nil
}

// checkShare holds the facts that the host kept against those expected, where a null is one that was withdrawn.
func checkShare(want map[string]any, kept map[string]json.RawMessage, fail complain) {
	if want != nil && len(want) == 0 && len(kept) > 0 {
		fail("share", "expected none, got %s", show(slices.Sorted(maps.Keys(kept))))
	}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		value, shared := kept[key]
		switch difference := differs("share."+key, want[key], generic(value)); {
		case !shared:
			fail("share", "the plugin did not share %s", quote(key))
		case want[key] == nil && value != nil:
			fail("share", "%s is %s, and was not withdrawn", quote(key), show(value))
		case difference != "":
			fail("share", "%s", difference)
		}
	}
}
