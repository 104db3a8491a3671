package oci

import (
	"context"
	"fmt"

	"github.com/Masterminds/semver/v3"
	"oras.land/oras-go/v2"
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
	tags, err := tagsOf(ctx, source)
	if newest := highestRelease(tags); newest != "" && versionOf(newest).GreaterThan(highest) {
		ref.Tag, ref.Digest = newest, ""
	}
	return ref, explain(ctx, ref, err)
}

// tagsOf leaves out whatever a registry lists that is no tag.
func tagsOf(ctx context.Context, source oras.ReadOnlyGraphTarget) (all []string, _ error) {
	left := maxTags
	err := source.(registry.TagLister).Tags(ctx, "", func(tags []string) error {
		// An empty page counts too, so that the listing ends.
		if left -= max(len(tags), 1); left < 0 {
			return fmt.Errorf("%w: the repository has over %d tags; name the one that you want", ErrTooLarge, maxTags)
		}
		for _, tag := range tags {
			if (registry.Reference{Reference: tag}).ValidateReferenceAsTag() == nil {
				all = append(all, tag)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func highestRelease(tags []string) (newest string) {
	var highest *semver.Version
	for _, tag := range tags {
		if version := versionOf(tag); version != nil && version.Prerelease() == "" && (highest == nil || version.GreaterThan(highest)) {
			highest, newest = version, tag
		}
	}
	return newest
}

// versionOf wants all three numbers, since a tag such as 2 or 2.1 is meant to move.
func versionOf(tag string) *semver.Version {
	if len(tag) > 0 && tag[0] == 'v' {
		tag = tag[1:]
	}
	version, _ := semver.StrictNewVersion(tag)
	return version
}
