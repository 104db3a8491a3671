package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

// client has a connection to each server, and uses them in rotation. It speaks HTTP by hand, because net/http's client would take a good
// part of the cores that it shares with the server.
type client struct {
	conns  []connection
	buffer []byte
	took   []time.Duration
}

type connection struct {
	net.Conn
	reader *bufio.Reader
}

// step is a turn's request, and what its answer must hold.
type step struct {
	message, agent string

	body   string
	expect []byte
}

func say(message, agent string) step {
	return step{message, agent, fmt.Sprintf(`{"message":%q}`, message), fmt.Appendf(nil, `"status":"ok","agent":%q`, agent)}
}

// newID is random, as callers' ids are, so that the store's index gets no easy order.
func newID() string { return rand.Text() }

func (c *client) turn(conversation string, s step) error {
	began, conn := time.Now(), c.conns[len(c.took)%len(c.conns)]
	c.buffer = fmt.Appendf(c.buffer[:0], "POST /v1/conversations/%s/turns HTTP/1.1\r\nHost: localhost\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", conversation, len(s.body), s.body)
	if _, err := conn.Write(c.buffer); err != nil {
		return err
	}
	length := 0
	for {
		line, err := conn.reader.ReadSlice('\n')
		if err != nil {
			return err
		}
		if digits, ok := bytes.CutPrefix(line, []byte("Content-Length:")); ok {
			length, _ = strconv.Atoi(string(bytes.TrimSpace(digits))) // A wrong length fails the check below.
		} else if len(line) == len("\r\n") {
			break
		}
	}
	c.buffer = slices.Grow(c.buffer[:0], length)[:length]
	if _, err := io.ReadFull(conn.reader, c.buffer); err != nil {
		return err
	}
	if !bytes.Contains(c.buffer, s.expect) {
		return fmt.Errorf("%s should get %s, and got %s", s.body, s.expect, c.buffer)
	}
	c.took = append(c.took, time.Since(began))
	return nil
}

// measurement is what some turns cost.
type measurement struct {
	// took is each turn's time, in ascending order.
	took       []time.Duration
	wall       time.Duration
	cpuSeconds float64
}

// measure runs work with that many clients at once, on the server and its replicas.
func (p *process) measure(ctx context.Context, connections int, work func(i int, c *client) error) (measurement, error) {
	cpuBefore, err := p.cpuSeconds()
	if err != nil {
		return measurement{}, err
	}
	group, ctx := errgroup.WithContext(ctx)
	clients, began := make([]client, connections), time.Now()
	for i := range clients {
		group.Go(func() error {
			servers := p.withReplicas()
			for n := range servers {
				conn, err := new(net.Dialer).DialContext(ctx, "tcp", servers[(i+n)%len(servers)].address)
				if err != nil {
					return err
				}
				context.AfterFunc(ctx, func() { conn.Close() })
				clients[i].conns = append(clients[i].conns, connection{conn, bufio.NewReader(conn)})
			}
			return work(i, &clients[i])
		})
	}
	errWork := group.Wait()
	m := measurement{wall: time.Since(began)}
	cpuAfter, err := p.cpuSeconds()
	m.cpuSeconds = cpuAfter - cpuBefore
	for _, c := range clients {
		m.took = append(m.took, c.took...)
	}
	slices.Sort(m.took)
	return m, errors.Join(errWork, err)
}

// cpuPerTurn is in milliseconds.
func (m measurement) cpuPerTurn() float64 { return 1000 * m.cpuSeconds / float64(len(m.took)) }

// rate is in turns a second.
func (m measurement) rate() float64 { return float64(len(m.took)) / m.wall.Seconds() }

// percentile is in milliseconds.
func (m measurement) percentile(percent int) float64 {
	return 1000 * m.took[len(m.took)*percent/100].Seconds()
}

func (m measurement) String() string {
	return fmt.Sprintf("%.0f turns/s, p50 %.1f ms, p99 %.1f ms, %.3f ms of the server's CPU a turn (%d turns)",
		m.rate(), m.percentile(50), m.percentile(99), m.cpuPerTurn(), len(m.took))
}
