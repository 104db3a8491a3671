package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	noModel           = "defaults: {grants: {kv: true}}"
	strictWithNoModel = noModel + "\nstrict: true"
)

// billingConversation has two handoffs: from intake to billing, and from billing to account.
var billingConversation = []step{
	say("I want to end my subscription", "billing"),
	say("how often am I billed?", "billing"),
	say("could last month be refunded?", "billing"),
	say("do my API keys stop working then?", "account"),
}

// converse holds new four-turn conversations on every connection, for at least that long.
func (b *bench) converse(ctx context.Context, server *process, duration time.Duration) (measurement, error) {
	return b.repeat(ctx, server, duration, billingConversation)
}

func (b *bench) repeat(ctx context.Context, server *process, duration time.Duration, conversation []step) (measurement, error) {
	end := time.Now().Add(duration)
	return server.measure(ctx, b.connections, func(_ int, c *client) error {
		for more := true; more; more = time.Now().Before(end) {
			id := newID()
			for _, s := range conversation {
				if err := c.turn(id, s); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// withWarmServer fills the server's pools and caches first.
func (b *bench) withWarmServer(ctx context.Context, settings string, use func(*process) error) error {
	return b.withServer(ctx, settings, func(server *process) error {
		if _, err := b.converse(ctx, server, b.duration/10); err != nil {
			return err
		}
		return use(server)
	})
}

func (b *bench) throughput(ctx context.Context) error {
	return b.withWarmServer(ctx, strictWithNoModel, func(server *process) error {
		m, err := b.converse(ctx, server, b.duration)
		if err != nil {
			return err
		}
		memory, err := server.memory()
		fmt.Printf("throughput: four-turn conversations, %d connections, strict, no model\n  %s\n  %s\n", b.connections, m, memory)
		return err
	})
}

// longConversations compares the twenty turns around the 20th with those around the last.
func (b *bench) longConversations(ctx context.Context) error {
	const early, half = 20, 10
	if b.length <= early+2*half {
		return fmt.Errorf("-length must be over %d", early+2*half)
	}
	return b.withWarmServer(ctx, noModel, func(server *process) error {
		prefix, taken := newID(), 0
		var stages []measurement
		for _, until := range []int{early - half, early + half, b.length - half, b.length + half} {
			m, err := server.measure(ctx, b.connections, func(i int, c *client) (err error) {
				for turn := taken; turn < until && err == nil; turn++ {
					err = c.turn(fmt.Sprint(prefix, i), billingConversation[min(turn, 1)])
				}
				return err
			})
			if err != nil {
				return err
			}
			stages, taken = append(stages, m), until
		}
		fmt.Printf("long: %d conversations with one agent\n", b.connections)
		compare(fmt.Sprint("turn ", early), stages[1], fmt.Sprint("turn ", b.length), stages[3])
		return nil
	})
}

// manyStored compares a new database with one that holds many conversations of one turn each.
func (b *bench) manyStored(ctx context.Context) error {
	return b.withWarmServer(ctx, noModel, func(server *process) error {
		before, err := b.converse(ctx, server, b.duration/2)
		if err != nil {
			return err
		}
		var begun atomic.Int64
		_, err = server.measure(ctx, b.connections, func(_ int, c *client) (err error) {
			for err == nil && begun.Add(1) <= int64(b.stored) {
				err = c.turn(newID(), billingConversation[0])
			}
			return err
		})
		if err != nil {
			return err
		}
		after, err := b.converse(ctx, server, b.duration/2)
		if err != nil {
			return err
		}
		fmt.Println("stored: four-turn conversations")
		compare("new database", before, fmt.Sprint(b.stored, " stored"), after)
		return nil
	})
}

func compare(firstName string, first measurement, secondName string, second measurement) {
	fmt.Printf("  %-14s %s\n  %-14s %s\n  %.2f times the CPU\n", firstName, first, secondName, second, second.cpuPerTurn()/first.cpuPerTurn())
}
