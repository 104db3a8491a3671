package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/host/internal/storage/store"
)

// withMarket opens the host, for a change that loads a plugin.
func (a *application) withMarket(ctx context.Context, use func(*market.Market) error) error {
	return a.withHost(ctx, func(host *app.App) error {
		marketplace := market.New(host)
		marketplace.Registry, marketplace.Getenv = a.registryOptions("downloading"), a.getenv
		marketplace.Progress = func(step string) { a.notef("%s", step) }
		return a.refused(use(marketplace))
	})
}

// withAdmin opens the store alone, so that no plugin can delay or prevent the change.
func (a *application) withAdmin(ctx context.Context, use func(*market.Admin) error) error {
	return a.withStore(ctx, func(cfg *config.Config, stored *store.Store) error {
		return a.refused(use(market.NewAdmin(cfg, stored, a.logger())))
	})
}

// readMarket returns the stored marketplace. Where there is no database it makes none.
func readMarket(ctx context.Context, cfg *config.Config) (*store.Market, error) {
	if lacksDatabase(cfg) {
		return new(store.Market), nil
	}
	stored, err := app.OpenStoreToRead(ctx, cfg)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	return stored.Market(ctx)
}

// refused gives an error of package market its exit status, and under --json prints a refusal's code.
func (a *application) refused(err error) error {
	a.status("")
	refusal, isRefusal := errors.AsType[*market.Refusal](err)
	if isRefusal && a.json {
		err = errors.Join(err, a.printJSON(map[string]any{"error": refusal}))
	}
	if errors.Is(err, store.ErrInvalid) || isRefusal && refusal.Code == market.CodeNoConsent {
		return usageError{err}
	}
	return err
}

// consent shows a change with describe, and asks for it if it needs asking. Under --json, stdout is
// kept for the result.
func (a *application) consent(ctx context.Context, question string, needed bool, describe func()) error {
	stdout := a.stdout
	if a.json {
		a.stdout = a.stderr
	}
	a.status("")
	if needed || !a.json {
		describe()
	}
	a.stdout = stdout
	if !needed {
		return nil
	}
	if !isTerminal(a.stdin) {
		return &market.Refusal{Code: market.CodeNoConsent, Message: "this needs your consent, and there is no terminal to ask on; read the above, then pass --yes"}
	}
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answered:
		if answer == "y" || answer == "yes" {
			return nil
		}
	}
	a.notef("Nothing was changed.")
	return errReported
}
