package oci

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/registry"
)

const layoutPrefix = "oci-layout:"

// Reference names a plugin in a registry or in a layout folder.
type Reference struct {
	// Either Layout is set, or Registry and Repository are.
	Layout, Registry, Repository string
	// Digest, a manifest's, wins over Tag.
	Tag, Digest string
	// Scheme is "http" or "https" if the reference said so. Otherwise a registry on loopback is
	// reached by plain HTTP, and any other by TLS.
	Scheme string
}

// ParseReference reads one of these, each with an optional ":TAG" (latest by default) and "@DIGEST":
//
//	registry.example.com/acme/billing         also after oci://, https:// or http://
//	oci-layout:path/to/folder                 the prefix is optional for a layout that exists
//
// The registry is never implied, so that a mistyped file name is not looked for on a public one.
func ParseReference(s string) (Reference, error) {
	var ref Reference
	name := s
	if at := strings.LastIndexByte(name, '@'); at >= 0 && !strings.ContainsAny(name[at:], `/\`) {
		name, ref.Digest = name[:at], name[at+1:]
		if (registry.Reference{Reference: ref.Digest}).ValidateReferenceAsDigest() != nil {
			return Reference{}, fmt.Errorf("%q is not a digest: write sha256: and 64 hex digits", ref.Digest)
		}
	}
	name, isLayout := strings.CutPrefix(name, layoutPrefix)
	if colon := strings.LastIndexByte(name, ':'); colon >= 0 && !strings.ContainsAny(name[colon:], `/\`) {
		name, ref.Tag = name[:colon], name[colon+1:]
		if (registry.Reference{Reference: ref.Tag}).ValidateReferenceAsTag() != nil {
			return Reference{}, fmt.Errorf("%q is not a tag: use up to 128 letters, digits, dots, hyphens and underscores", ref.Tag)
		}
	} else if ref.Digest == "" {
		ref.Tag = "latest"
	}
	if name != "" && (isLayout || layoutExists(name)) {
		ref.Layout = name
		return ref, nil
	}
	scheme, rest, explicit := strings.Cut(name, "://")
	if explicit && (scheme == "http" || scheme == "https") {
		name, ref.Scheme = rest, scheme
	} else if explicit && scheme == "oci" {
		name = rest
	}
	ref.Registry, ref.Repository, _ = strings.Cut(name, "/")
	if strings.Contains(ref.Registry, "@") {
		return Reference{}, errors.New("a reference cannot hold credentials: store them with docker login")
	}
	isHost := ref.Registry == "localhost" || strings.ContainsAny(ref.Registry, ".:") && ref.Registry[0] != '.'
	if explicit && !isHost {
		// A bare host name needs a scheme, or it would read back as a folder.
		isHost, ref.Scheme = true, cmp.Or(ref.Scheme, "https")
	}
	if !isHost || ref.remote().Validate() != nil {
		return Reference{}, fmt.Errorf("%q is not a reference: write REGISTRY/NAME:TAG in lower case, such as "+
			"registry.example.com/acme/billing:1.2.0, or %sFOLDER:TAG", s, layoutPrefix)
	}
	return ref, nil
}

func layoutExists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ocispec.ImageLayoutFile))
	return err == nil
}

// String returns a form that [ParseReference] reads back.
func (r Reference) String() string {
	s := r.Registry + "/" + r.Repository
	if r.Layout != "" {
		s = layoutPrefix + r.Layout
	} else if r.Scheme != "" {
		s = r.Scheme + "://" + s
	}
	if r.Tag != "" {
		s += ":" + r.Tag
	}
	if r.Digest != "" {
		s += "@" + r.Digest
	}
	return s
}

func (r Reference) target() string { return cmp.Or(r.Digest, r.Tag) }

func (r Reference) remote() registry.Reference {
	return registry.Reference{Registry: r.Registry, Repository: r.Repository}
}

func (r Reference) plainHTTP(asked bool) bool {
	if r.Scheme != "" {
		return r.Scheme == "http"
	}
	host := (&url.URL{Host: r.Registry}).Hostname()
	address, err := netip.ParseAddr(host)
	return asked || host == "localhost" || err == nil && address.IsLoopback()
}
