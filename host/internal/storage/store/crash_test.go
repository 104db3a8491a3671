package store_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
)

const (
	childVariable = "BATON_TEST_STORE_CHILD"
	childClients  = 8
)

// commitUntilKilled is the child process. It prints each turn once its commit has returned.
func commitUntilKilled(t *testing.T, options string) {
	var o store.Options
	must.OK(t, json.Unmarshal([]byte(options), &o))
	s := storetest.Open(t, o)
	acquire(t, s, "held")
	failed := make(chan error)
	for client := range childClients {
		go func() {
			for id := fmt.Sprint("c", client); ; {
				var number int
				err := tryTurn(t, s, id, "hello", func(c *store.Commit) {
					number, c.Usage = c.Number, []store.Usage{{Agent: "billing", Turns: 1}}
				})
				if err != nil {
					failed <- err
					return
				}
				fmt.Println(id, number)
			}
		}()
	}
	t.Fatal(<-failed)
}

func TestKilledDuringCommits(t *testing.T) {
	if options := os.Getenv(childVariable); options != "" {
		commitUntilKilled(t, options)
	}
	kills := 4
	if os.Getenv("BATON_TEST_FULL") == "1" {
		kills = 50
	}
	storetest.Each(t, func(t *testing.T, o store.Options) {
		random := rand.New(rand.NewPCG(3, 4))
		var survivor *store.Store
		for kill := range kills {
			// The first children leave the log for the next to recover; the rest share it with a survivor.
			if kill == kills/2 {
				survivor = storetest.Open(t, o)
			}
			answered := runAndKill(t, o, 1+random.IntN(150), func() {
				if survivor != nil {
					must.Equal(t, held(t, survivor, "held"), true)
					turn(t, survivor, "beside", "hello")
				}
			})
			if o.URL != "" && kill < kills-1 {
				// Only the last round waits for the leases to expire by themselves.
				_, err := storetest.SQL(t, o).Exec(`UPDATE leases SET expires = now()`)
				must.OK(t, err)
			}
			s := storetest.Open(t, o)
			for id, number := range answered {
				if stored := conversation(t, s, id).Turns; stored < number || stored > number+1 {
					t.Fatalf("%s was answered up to turn %d, and has %d", id, number, stored)
				}
			}
			must.OK(t, s.Close())
		}

		var turns int64
		for client := range childClients {
			l := acquire(t, survivor, fmt.Sprint("c", client))
			turns += int64(l.Conversation().Turns)
			must.OK(t, l.Commit(t.Context(), nextTurn(l, "taken over")))
		}
		turn(t, survivor, "held", "taken over")
		usage, err := survivor.Usage(t.Context(), time.Time{}, time.Time{})
		must.OK(t, err)
		must.Equal(t, usage[0].Turns, turns)
		must.Equal(t, verifyAll(t, survivor), childClients+3)
		checkIntegrity(t, o)
	})
}

// runAndKill kills a child after it has answered some turns, and returns the last turn
// that it answered in each conversation.
func runAndKill(t *testing.T, o store.Options, answers int, beforeKill func()) map[string]int {
	options, err := json.Marshal(o)
	must.OK(t, err)
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKilledDuringCommits$")
	child.Env = append(os.Environ(), childVariable+"="+string(options))
	child.Stderr = os.Stderr
	output, err := child.StdoutPipe()
	must.OK(t, err)
	must.OK(t, child.Start())
	answered := map[string]int{}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		var id string
		var number int
		if _, err := fmt.Sscan(lines.Text(), &id, &number); err != nil || number <= answered[id] {
			t.Errorf("the child said: %s", lines.Text())
			continue
		}
		answered[id] = number
		if answers--; answers == 0 {
			beforeKill()
			must.OK(t, child.Process.Kill())
		}
	}
	if err := child.Wait(); err == nil || answers > 0 {
		t.Fatalf("the child ended by itself: %v", err)
	}
	return answered
}
