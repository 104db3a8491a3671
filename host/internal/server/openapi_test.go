package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/baton/baton/host/internal/testkit/must"
)

// published is the document as a client reads it.
var published = sync.OnceValue(func() object {
	document, err := openAPI()
	if err != nil {
		panic(err)
	}
	text, _ := json.Marshal(document)
	read, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	return read.(object)
})

var schemas struct {
	sync.Mutex
	compiler *jsonschema.Compiler
}

// conform holds JSON against the schema at a place in the document.
func conform(text string, place ...string) error {
	schemas.Lock()
	defer schemas.Unlock()
	if schemas.compiler == nil {
		schemas.compiler = jsonschema.NewCompiler()
		schemas.compiler.AssertFormat()
		if err := schemas.compiler.AddResource("urn:api", published()); err != nil {
			return err
		}
	}
	pointer := "urn:api#"
	for _, key := range place {
		pointer += "/" + strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(key)
	}
	schema, err := schemas.compiler.Compile(pointer)
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

// follow returns the place that a reference names, or the same place.
func follow(place ...string) []string {
	if found, _ := dig(published(), place...); found["$ref"] != nil {
		return slices.Clip(strings.Split(found["$ref"].(string), "/")[1:])
	}
	return place
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func (r route) matches(method, path string) bool {
	pattern := strings.ReplaceAll(pathParameter.ReplaceAllString(r.path, "[^/]+"), "*", ".*")
	return r.method == method && regexp.MustCompile("^"+pattern+"$").MatchString(path)
}

// conforms checks an answer's status, type and body, and each event of a stream.
func conforms(request *http.Request, a answer) error {
	place := []string{"components", "responses", "Error"}
	if request.URL.Path == "/mcp" && a.status/100 == 4 && request.Method == http.MethodPost {
		place = []string{"paths", "/mcp", "post", "responses", "4XX"}
	} else if a.status < http.StatusBadRequest {
		i := slices.IndexFunc(routes, func(r route) bool { return r.matches(request.Method, request.URL.EscapedPath()) })
		if request.Method == http.MethodOptions || request.Method == http.MethodHead || i >= 0 && routes[i].undocumented {
			return nil
		} else if i < 0 {
			return fmt.Errorf("no route should have answered")
		}
		place = follow("paths", routes[i].path, strings.ToLower(request.Method), "responses", strconv.Itoa(a.status))
	}
	mediaType, _, _ := strings.Cut(a.header.Get("Content-Type"), ";")
	if _, anyType := dig(published(), slices.Concat(place, []string{"content", "*/*"})...); anyType {
		return nil
	}
	place = slices.Concat(place, []string{"content", mediaType})
	content, found := dig(published(), place...)
	switch {
	case !found:
		return fmt.Errorf("it has no %d with %q", a.status, mediaType)
	case mediaType == "application/json":
		return conform(a.body, append(place, "schema")...)
	case content["x-events"] != nil:
		for _, e := range a.events() {
			if err := conform(e.data, append(place, "x-events", e.name)...); err != nil {
				return err
			}
		}
	}
	return nil
}

func TestTheDocumentAndTheTableNameTheSameRoutes(t *testing.T) {
	t.Parallel()
	var described, mounted, ids []string
	for _, r := range routes {
		if !r.undocumented {
			mounted = append(mounted, r.name())
		}
	}
	for path, item := range published()["paths"].(object) {
		for method, operation := range item.(object) {
			if method == "parameters" {
				continue
			}
			described = append(described, strings.ToUpper(method)+" "+path)
			id, _ := operation.(object)["operationId"].(string)
			if id == "" || slices.Contains(ids, id) {
				t.Errorf("%s %s needs an operationId of its own", method, path)
			}
			ids = append(ids, id)
			for _, name := range pathParameter.FindAllStringSubmatch(path, -1) {
				if !slices.Contains(slices.Concat(parametersOf(item), parametersOf(operation)), "path "+name[1]) {
					t.Errorf("%s %s does not describe {%s}", method, path, name[1])
				}
			}
		}
	}
	slices.Sort(described)
	slices.Sort(mounted)
	must.Equal(t, described, mounted)
}

func parametersOf(holder any) (names []string) {
	listed, _ := holder.(object)["parameters"].([]any)
	for _, item := range listed {
		parameter := item.(object)
		if reference, ok := parameter["$ref"].(string); ok {
			parameter, _ = dig(published(), strings.Split(reference, "/")[1:]...)
		}
		names = append(names, fmt.Sprint(parameter["in"], " ", parameter["name"]))
	}
	return names
}

func TestEveryReferenceOfTheServedDocumentResolves(t *testing.T) {
	t.Parallel()
	served := start(t, "").get("/openapi.json").is(200, `"x-roles":["chat","admin"]`)
	for _, reference := range regexp.MustCompile(`"\$ref":"#/([^"]*)"`).FindAllStringSubmatch(served.body, -1) {
		if _, found := dig(published(), strings.Split(reference[1], "/")...); !found {
			t.Errorf("%s leads nowhere", reference[1])
		}
	}
}

func TestAWrongAnswerDoesNotConform(t *testing.T) {
	t.Parallel()
	request, _ := http.NewRequest(http.MethodPost, "/v1/conversations/c/turns", nil)
	for mediaType, body := range map[string]string{
		"application/json": `{"turn":"one"}`, "text/event-stream": "event: text\ndata: {}\n\n", "text/html": "",
	} {
		if conforms(request, answer{status: 200, header: http.Header{"Content-Type": {mediaType}}, body: body}) == nil {
			t.Errorf("%s passed as %s", body, mediaType)
		}
	}
}
