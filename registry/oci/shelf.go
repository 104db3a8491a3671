package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry/remote"
)

// annotationClaim is on a module's manifest, and holds a registry.Claim.
const annotationClaim = "baton.declaration"

const (
	// maxListed bounds the repositories under one namespace, and the tags that are read in one layout.
	maxListed = 2000
	// maxRepositories is how many of a registry's names are read to find them.
	maxRepositories = 100_000
)

// Shelf is a place with plugins: a repository or a layout folder, or with Many all those under a namespace or in a folder.
// It has a tag or a digest only if one was written.
type Shelf struct {
	Reference
	Many bool
}

// ParseShelf reads a reference, or one that ends in "/*" in place of its last name and its tag.
func ParseShelf(text string) (Shelf, error) {
	const anyName = "any"
	name, many := strings.CutSuffix(text, "/*")
	if many {
		name += "/" + anyName
	}
	ref, err := ParseReference(name)
	if err != nil && many {
		err = errors.New("expected REGISTRY/NAMESPACE/* in lower case, or " + layoutPrefix + "FOLDER/*")
	}
	if ref.Digest == "" && !strings.HasSuffix(name, ":"+ref.Tag) {
		ref.Tag = ""
	}
	if many {
		ref.Layout, ref.Repository = strings.TrimSuffix(ref.Layout, anyName), strings.TrimSuffix(ref.Repository, anyName)
	}
	return Shelf{ref, many}, err
}

// String returns a form that [ParseShelf] reads back.
func (s Shelf) String() string {
	if s.Many {
		return s.Reference.String() + "*"
	}
	return s.Reference.String()
}

// Places returns the repositories or layouts on a shelf.
func (s Shelf) Places(ctx context.Context, options Options) (places []Reference, err error) {
	add := func(place Reference) error {
		if places = append(places, place); len(places) > maxListed {
			return fmt.Errorf("%w: it has over %d repositories; name a narrower namespace", ErrTooLarge, maxListed)
		}
		return nil
	}
	switch {
	case !s.Many:
		return []Reference{s.Reference}, nil
	case s.Layout != "":
		var entries []os.DirEntry
		entries, err = os.ReadDir(s.Layout)
		for _, entry := range entries {
			if dir := filepath.Join(s.Layout, entry.Name()); err == nil && layoutExists(dir) {
				err = add(Reference{Layout: dir})
			}
		}
		return places, err
	}
	source, left := openRepository(s.Reference, options), maxRepositories
	lister := remote.Registry{RepositoryOptions: remote.RepositoryOptions{
		Client: source.Client, Reference: source.Reference, PlainHTTP: source.PlainHTTP, MaxMetadataBytes: source.MaxMetadataBytes,
	}}
	err = lister.Repositories(ctx, "", func(names []string) error {
		// An empty page counts too, so that the listing ends.
		if left -= max(len(names), 1); left < 0 {
			return fmt.Errorf("%w: the registry has over %d repositories; list those that you want", ErrTooLarge, maxRepositories)
		}
		for _, name := range names {
			place := s.Reference
			if place.Repository = name; strings.HasPrefix(name, s.Repository) && place.remote().ValidateRepository() == nil {
				if err := add(place); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if refused(err) {
		return nil, fmt.Errorf("%s does not list its repositories, or not for this account; name each one in the catalogue", s.Registry)
	}
	return places, explain(ctx, s.Reference, err)
}

// Ping asks a registry once whether it is there. One that wants credentials is.
func Ping(ctx context.Context, ref Reference, options Options) error {
	address := url.URL{Scheme: "https", Host: ref.remote().Host(), Path: "/v2/"}
	if ref.plainHTTP(options.PlainHTTP) {
		address.Scheme = "http"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	response, err := cmp.Or(options.Transport, http.DefaultTransport).RoundTrip(request)
	if err != nil {
		return err
	}
	if response.Body.Close(); response.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	return nil
}

// Listing is what a manifest says of its module. Only the digests can be relied on.
type Listing struct {
	Reference Reference
	// Digest is the module's.
	Digest string
	// Claim is empty if an earlier release or another tool pushed it.
	Claim, Version, Description string
}

// List reads manifests, and no module. Without a tag in place, that is a repository's highest released version, or
// else latest, and every tag of a layout. What is no Wasm module is left out.
func List(ctx context.Context, place Reference, options Options) ([]Listing, error) {
	listings, err := list(ctx, place, options)
	return listings, explain(ctx, place, err)
}

func list(ctx context.Context, place Reference, options Options) (listings []Listing, err error) {
	source, err := openSource(ctx, place, options)
	if err != nil {
		return nil, err
	}
	tags := []string{place.Tag}
	if place.target() == "" {
		if tags, err = tagsOf(ctx, source); err != nil {
			return nil, err
		}
		if place.Layout == "" {
			tags = likeliestTag(tags)
		} else if len(tags) > maxListed {
			return nil, fmt.Errorf("%w: it has over %d tags; name the one that you want", ErrTooLarge, maxListed)
		}
	}
	for _, place.Tag = range tags {
		root, err := resolve(ctx, source, place.target())
		if err != nil {
			return nil, err
		}
		manifest, err := readManifest(ctx, source, root, layerTypes...)
		if errors.Is(err, ErrNotWasm) {
			continue
		} else if err != nil {
			return nil, err
		}
		if labels, digest := manifest.Annotations, manifest.Layers[0].Digest; digest.Validate() == nil {
			listings = append(listings, Listing{place, digest.String(), labels[annotationClaim], labels[ocispec.AnnotationVersion], labels[ocispec.AnnotationDescription]})
		}
	}
	return listings, nil
}

// likeliestTag returns one tag, or none.
func likeliestTag(tags []string) []string {
	if highest := highestRelease(tags); highest != "" {
		return []string{highest}
	}
	// The rest leaves out the tags under which signatures are kept.
	tags = slices.DeleteFunc(tags, func(tag string) bool { return referrersPath.MatchString("/manifests/" + tag) })
	if slices.Contains(tags, "latest") {
		return []string{"latest"}
	}
	slices.Sort(tags)
	return tags[max(len(tags)-1, 0):]
}
