package turn

import (
	"hash/crc32"
	"slices"

	"github.com/baton/baton/host/internal/config"
)

// witnesses is how many users it takes to demote an agent that lets go for others.
const witnesses = 4

// A mark is a verdict, and roughly whose message it was about: a letter for the user, in upper case
// for a breach. Two users may share a letter, which only makes demotion slower.
type mark byte

func markOf(user string, v verdict) mark {
	letter := mark(crc32.ChecksumIEEE([]byte(user)) % 26)
	if v == breach {
		return 'A' + letter
	}
	return 'a' + letter
}

func (m mark) isBreach() bool           { return m < 'a' }
func (m mark) sameUser(other mark) bool { return m|0x20 == other|0x20 }

// A window is an agent's latest marks, oldest first.
type window []mark

func (w window) breaches() window {
	return slices.DeleteFunc(slices.Clone(w), func(m mark) bool { return !m.isBreach() })
}

// add appends a mark. Once the agent has let go for someone else, a user has only a share of the
// window, so that one who has found a way to trick it can neither fill the window nor flush it.
func (w window) add(added mark, threshold config.Demote) window {
	if slices.ContainsFunc(w, func(m mark) bool { return !m.isBreach() && !m.sameUser(added) }) {
		room := (threshold.Breaches+witnesses-1)/witnesses - 1
		for i := len(w) - 1; i >= 0; i-- {
			if !w[i].sameUser(added) {
				continue
			}
			if room--; room < 0 {
				w = slices.Delete(w, i, i+1)
			}
		}
	}
	w = append(w, added)
	return w[max(len(w)-threshold.Window, 0):]
}
