package oci_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/baton/baton/registry/oci"
)

// quirks are the ways in which a registry departs from the specification. Zero is none.
type quirks struct {
	// missing answers for what is not there, head every HEAD, and overwrite a PUT of a manifest that is there.
	missing, head, overwrite int
	// referrers answers the referrers API, which works if it is 200.
	referrers int
	// code is in the body of a refusal.
	code     string
	noDigest bool
}

type quirkyRegistry struct {
	quirks
	mu     sync.Mutex
	stored map[string][]byte
	// signatures are the manifests that have a subject.
	signatures map[string][]ocispec.Descriptor
}

func newQuirky(q quirks) *quirkyRegistry {
	return &quirkyRegistry{quirks: q, stored: map[string][]byte{}, signatures: map[string][]ocispec.Descriptor{}}
}

func startQuirky(t *testing.T, q quirks) (name string, options oci.Options) {
	server := httptest.NewServer(newQuirky(q))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String() + "/a", oci.Options{DockerConfig: filepath.Join(t.TempDir(), "config.json")}
}

func (q *quirkyRegistry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	q.mu.Lock()
	defer q.mu.Unlock()
	refuse := func(status int) {
		if status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token"`)
		}
		http.Error(w, `{"errors":[{"code":"`+q.code+`","message":"no"}]}`, cmp.Or(status, http.StatusNotFound))
	}
	folder, name := path.Split(r.URL.Path)
	kind := path.Base(folder)
	data, exists := q.stored[name]
	if r.Method == http.MethodPut {
		data, _ = io.ReadAll(r.Body)
	}
	var manifest ocispec.Manifest
	_ = json.Unmarshal(data, &manifest)
	descriptor := content.NewDescriptorFromBytes(cmp.Or(manifest.MediaType, "application/octet-stream"), data)
	switch {
	case name == "token":
		fmt.Fprint(w, `{"token":"t"}`)
	case r.Method == http.MethodDelete:
		refuse(http.StatusMethodNotAllowed)
	case r.Method == http.MethodHead && q.head != 0:
		refuse(q.head)
	case kind == "referrers" && q.referrers != http.StatusOK:
		refuse(q.referrers)
	case kind == "referrers":
		w.Header().Set("Content-Type", ocispec.MediaTypeImageIndex+"; charset=utf-8")
		_ = json.NewEncoder(w).Encode(ocispec.Index{Manifests: q.signatures[name]})
	case r.Method == http.MethodPost:
		w.Header().Set("Location", folder+"upload")
		w.WriteHeader(http.StatusAccepted)
	case r.Method == http.MethodPut && kind == "manifests" && exists && q.overwrite != 0:
		refuse(q.overwrite)
	case r.Method == http.MethodPut:
		q.stored[name], q.stored[descriptor.Digest.String()] = data, data
		if descriptor.ArtifactType = manifest.ArtifactType; manifest.Subject != nil {
			subject := manifest.Subject.Digest.String()
			q.signatures[subject] = append(q.signatures[subject], descriptor)
		}
		w.WriteHeader(http.StatusCreated)
	case !exists:
		refuse(q.missing)
	default:
		w.Header().Set("Content-Type", descriptor.MediaType)
		w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		if !q.noDigest {
			w.Header().Set("Docker-Content-Digest", descriptor.Digest.String())
		}
		_, _ = w.Write(data)
	}
}

func TestRegistriesWithTheirOwnIdeas(t *testing.T) {
	t.Parallel()
	all := []quirks{{}, {noDigest: true}, {referrers: 200}, {referrers: 200, overwrite: 400}, {code: "NAME_UNKNOWN"}, {referrers: 406}}
	for _, status := range []int{400, 401, 403, 405} {
		all = append(all, quirks{missing: status}, quirks{head: status}, quirks{referrers: status})
	}
	for _, status := range []int{400, 403, 405, 409, 412} {
		all = append(all, quirks{overwrite: status}, quirks{overwrite: status, missing: 403, head: 405, referrers: 400})
	}
	for _, q := range all {
		t.Run(fmt.Sprintf("%+v", q), func(t *testing.T) {
			name, options := startQuirky(t, q)
			v1 := ref(name + ":1")
			// push wants a refusal with those words, if any, and then the module "a" with that many signatures.
			push := func(m oci.Module, words string, signatures int) {
				t.Helper()
				pushed, err := oci.Push(t.Context(), v1, m, options)
				if (err == nil) != (words == "") || !strings.Contains(fmt.Sprint(err), words) || errors.Is(err, oci.ErrUnauthorized) || pushed.Replaced != "" {
					t.Fatalf("pushed %+v, %v; want %q", pushed, err, words)
				}
				got, err := oci.Pull(t.Context(), v1, options)
				if err != nil || !bytes.Equal(got.Wasm, module("a").Wasm) || len(got.Signatures) != signatures {
					t.Fatalf("did not pull the module with %d signatures: %v", signatures, err)
				}
			}
			push(module("a"), "", 0)
			push(module("a"), "", 0)
			push(module("a", key(1)), "", 1)
			push(module("a", key(1)), "", 1)
			if q.overwrite != 0 && q.referrers != http.StatusOK {
				push(module("a", key(2)), "exempt those that start with sha256-", 1)
			} else {
				push(module("a", key(2)), "", 2)
			}
			if q.overwrite != 0 {
				push(module("b", key(1)), "push under a new tag", len(must(oci.Pull(t.Context(), v1, options)).Signatures))
			} else if must(oci.Push(t.Context(), v1, module("b"), options)).Replaced == "" {
				t.Error("a moved tag was not reported")
			}
			must(oci.Push(t.Context(), ref(name+":2"), module("a", key(1)), options))
		})
	}
}

func TestAMissingTagIsExplainedWhateverItsStatus(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		quirks
		want error
	}{
		{quirks{missing: 400, code: "MANIFEST_UNKNOWN"}, oci.ErrNotFound}, {quirks{missing: 403, code: "NAME_UNKNOWN"}, oci.ErrNotFound},
		{quirks{head: 405}, oci.ErrNotFound}, {quirks{missing: 403, code: "DENIED"}, oci.ErrUnauthorized},
		{quirks{missing: 401}, oci.ErrUnauthorized}, {quirks{missing: 400}, nil}, {quirks{missing: 405}, nil},
	} {
		name, options := startQuirky(t, c.quirks)
		wantRefusal(t, ref(name+":1"), options, c.want)
		if _, err := oci.Resolve(t.Context(), ref(name+":1"), options); !strings.Contains(fmt.Sprint(err), "check the name and the tag") {
			t.Errorf("%+v: %v", c.quirks, err)
		}
	}
}

// inProcess is a transport with no socket, which a synctest bubble could not wait on.
type inProcess struct{ http.Handler }

func (p inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	served := r.Clone(r.Context())
	served.Body = cmp.Or[io.ReadCloser](r.Body, http.NoBody)
	recorder := httptest.NewRecorder()
	p.ServeHTTP(recorder, served)
	response := recorder.Result()
	response.Request = r
	return response, served.Body.Close()
}

// The bubble's clock skips the library's waits between its retries.
func TestAPassingFaultDoesNotHideSignatures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		v1 := ref("localhost/a:1")
		options := oci.Options{
			Transport:    inProcess{newQuirky(quirks{referrers: http.StatusInternalServerError})},
			DockerConfig: filepath.Join(t.TempDir(), "config.json"),
		}
		must(oci.Push(t.Context(), v1, module("a"), options))
		wantRefusal(t, v1, options, nil)
	})
}
