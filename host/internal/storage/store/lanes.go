package store

import "errors"

// A chain's number is its lane, shifted by laneShift, plus its ordinal in that lane.
const laneShift = 40

// lane is the row of the lanes table that a group of commits holds until it ends. A
// sequence would leave gaps, and one counter for all would make PostgreSQL's writers queue.
type lane struct {
	number int64
	// chains counts those of the group too, and stored does not.
	chains, stored int64
}

func takeLane(q session) (*lane, error) {
	const lowest = `SELECT lane, chains FROM lanes ORDER BY lane LIMIT 1`
	l := &lane{}
	err := q.row(q.pick(lowest, lowest+` FOR UPDATE SKIP LOCKED`))(&l.number, &l.stored)
	if q.postgres && errors.Is(err, ErrNotFound) {
		err = q.row(lowest+` FOR UPDATE`)(&l.number, &l.stored)
	}
	if errors.Is(err, ErrNotFound) {
		err = errors.New("the table of lanes was emptied; restore a backup")
	}
	l.chains = l.stored
	return l, err
}

func (l *lane) nextChain() int64 {
	l.chains++
	return l.number<<laneShift + l.chains
}

func (l *lane) save(q session) error {
	if l.chains == l.stored {
		return nil
	}
	return q.exec(`UPDATE lanes SET chains = $1 WHERE lane = $2`, l.chains, l.number)
}

func splitChain(chain int64) (lane, ordinal int64) {
	return chain >> laneShift, chain & (1<<laneShift - 1)
}
