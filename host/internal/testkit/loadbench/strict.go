package main

import (
	"context"
	"fmt"
	"slices"
)

// strict compares a server under `strict: true` with one without. They take the load in turns, so that a
// change in the machine's speed falls on both.
func (b *bench) strict(ctx context.Context) error {
	withCard := slices.Clone(billingConversation)
	withCard[0] = say("I want to end my subscription, paid with 4111 1111 1111 1111", "billing")
	return b.withWarmServer(ctx, noModel, func(open *process) error {
		return b.withWarmServer(ctx, strictWithNoModel, func(strict *process) error {
			fmt.Println("strict: the CPU of a turn with strict, against without")
			err := b.compareInRounds(ctx, "the same conversation", billingConversation, open, strict)
			if err == nil {
				err = b.compareInRounds(ctx, "with a card in its first message", withCard, open, strict)
			}
			return err
		})
	})
}

func (b *bench) compareInRounds(ctx context.Context, name string, conversation []step, base, other *process) error {
	const rounds = 7
	var ratios []float64
	for range rounds {
		cpu := map[*process]float64{}
		for _, server := range []*process{base, other, other, base} {
			m, err := b.repeat(ctx, server, b.duration/5, conversation)
			if err != nil {
				return err
			}
			cpu[server] += m.cpuPerTurn()
		}
		ratios = append(ratios, cpu[other]/cpu[base])
	}
	fmt.Printf("  %-34s %s times, over %d rounds\n", name, spread("%.2f", ratios), rounds)
	return nil
}

// spread writes the median of some figures, and their range.
func spread(format string, figures []float64) string {
	sorted := slices.Sorted(slices.Values(figures))
	return fmt.Sprintf(format+" ("+format+" to "+format+")", sorted[len(sorted)/2], sorted[0], sorted[len(sorted)-1])
}
