package cli

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"slices"
	"time"

	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/market"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/signing"
	"github.com/baton/baton/sandbox"
)

// countersign is `baton sign --review`.
func (a *application) countersign(ctx context.Context, key ed25519.PrivateKey, source string, choices market.Choices) error {
	module, err := a.openSignable(ctx, source)
	if err != nil {
		return err
	}
	if err := module.Damage(); err != nil && !onlyReviewsBeside(source) {
		return fmt.Errorf("this may not be the module that its vendor published: %w", err)
	}
	return a.withRuntime(func(cfg *config.Config, runtime *sandbox.Runtime) error {
		plugin, err := registry.Load(ctx, runtime, source, module.wasm, loader.LoadOptions(cfg, nil))
		if err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		defer plugin.Module.Close()
		review := signing.Review{At: time.Now()}
		if review.Grants, err = market.GrantsToReview(plugin.Identity.Needs, choices); err != nil {
			return usageError{err}
		}
		// The later review counts, so a clock that has gone back must not make this one the earlier.
		id := signing.KeyID(key.Public().(ed25519.PublicKey))
		for _, earlier := range module.Signatures.Reviews() {
			if earlier.KeyID() == id && !review.At.After(earlier.Review.At) {
				review.At = earlier.Review.At.Add(time.Second)
			}
		}
		signature, err := signing.Countersign(key, module.wasm, review)
		if err != nil {
			return usageError{err}
		}
		result, err := module.put(signature)
		if err != nil {
			return err
		}
		return a.report(result, func() {
			a.printf("Countersigned %s with %s, into %s\n", result.Digest, signing.ShortID(result.Signer), result.Place)
			a.printSection("The review allows "+plugin.Name+" at most:", market.ReviewedGrants(result.Review))
			a.printNeighbours(result, "review")
		})
	})
}

// onlyReviewsBeside reports whether source is a file that no vendor has signed, in this version or an earlier one.
func onlyReviewsBeside(source string) bool {
	file, _ := market.Locate(source)
	if file == "" {
		return false
	}
	signatures, err := signing.ReadAll(file)
	return err == nil && !slices.ContainsFunc(signatures, func(s signing.Signature) bool { return s.Review == nil })
}
