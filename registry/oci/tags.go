package oci

import (
	"context"
	"fmt"

	"github.com/Masterminds/semver/v3"
	"oras.land/oras-go/v2/registry"
)

// maxTags is how many of a repository's tags are read.
const maxTags = 10_000

// Newest returns ref with the repository's tag that is the highest released version, such as 1.10.0
// or v2.0.0, and no digest. ref comes back as it is if its own tag is no version, or none is higher.
func Newest(ctx context.Context, ref Reference, options Options) (Reference, error) {
	highest := versionOf(ref.Tag)
	if highest == nil {
		return ref, nil
	}
	source, err := openSource(ctx, ref, options)
	if err != nil {
		return ref, explain(ctx, ref, err)
	}
	newest, left := ref, maxTags
	err = source.(registry.TagLister).Tags(ctx, "", func(tags []string) error {
		// An empty page counts too, so that the listing ends.
		if left -= max(len(tags), 1); left < 0 {
			return fmt.Errorf("%w: the repository has over %d tags; name the one that you want", ErrTooLarge, maxTags)
		}
		for _, tag := range tags {
			if version := versionOf(tag); version != nil && version.Prerelease() == "" && version.GreaterThan(highest) {
				highest, newest.Tag, newest.Digest = version, tag, ""
			}
		}
		return nil
	})
	return newest, explain(ctx, ref, err)
}

// versionOf wants all three numbers, since a tag such as 2 or 2.1 is meant to move.
func versionOf(tag string) *semver.Version {
	if len(tag) > 0 && tag[0] == 'v' {
		tag = tag[1:]
	}
	version, _ := semver.StrictNewVersion(tag)
	return version
}
