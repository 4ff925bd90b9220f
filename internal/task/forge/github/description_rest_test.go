//go:build e2e

package github_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// operations are those that crux uses. Loading all would take much longer.
var operations = []string{
	"GET /repos/{owner}/{repo}",
	"GET /repos/{owner}/{repo}/collaborators/{username}/permission",
	"GET /repos/{owner}/{repo}/pulls",
	"POST /repos/{owner}/{repo}/pulls",
	"GET /repos/{owner}/{repo}/pulls/{pull_number}",
	"PATCH /repos/{owner}/{repo}/pulls/{pull_number}",
	"GET /repos/{owner}/{repo}/pulls/{pull_number}/reviews",
	"GET /repos/{owner}/{repo}/pulls/{pull_number}/comments",
	"GET /repos/{owner}/{repo}/issues",
	"GET /repos/{owner}/{repo}/issues/{issue_number}/comments",
	"GET /repos/{owner}/{repo}/issues/{issue_number}/events",
	"GET /repos/{owner}/{repo}/commits/{ref}/status",
	"GET /repos/{owner}/{repo}/commits/{ref}/check-runs",
	"GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations",
	"GET /repos/{owner}/{repo}/actions/runs",
	"GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs",
	"GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs",
}

// commonRefusals can come from any endpoint, and the description lists them for only some.
var commonRefusals = []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusGone}

// restDescription is an OpenAPI description, cut down to operations.
type restDescription struct {
	name string
	doc  *openapi3.T
	mux  *http.ServeMux
}

type sections = map[string]map[string]json.RawMessage

func loadREST(name string) (*restDescription, error) {
	data, err := os.ReadFile(descriptions + "openapi/generated/" + name + ".json")
	if err != nil {
		return nil, err
	}
	var whole struct {
		OpenAPI           string
		Paths, Components sections
	}
	if err := json.Unmarshal(data, &whole); err != nil {
		return nil, err
	}
	d := &restDescription{name: name, mux: http.NewServeMux()}
	paths := sections{}
	components := sections{}
	for _, operation := range operations {
		method, path, _ := strings.Cut(operation, " ")
		d.mux.HandleFunc(method+" /api/v3"+path, func(http.ResponseWriter, *http.Request) {})
		if err := keep(paths, whole.Paths, path, strings.ToLower(method)); err != nil {
			return nil, err
		}
		if err := keepReferred(components, whole.Components, paths[path][strings.ToLower(method)]); err != nil {
			return nil, err
		}
	}
	data, err = json.Marshal(map[string]any{"openapi": whole.OpenAPI, "paths": paths, "components": components})
	if err != nil {
		return nil, err
	}
	// The description allows any field beside those that it names, and so would let a misspelt one pass.
	data = bytes.ReplaceAll(data, []byte(`"type":"object","properties":`), []byte(`"type":"object","additionalProperties":false,"properties":`))
	d.doc, err = openapi3.NewLoader().LoadFromData(data)
	return d, err
}

func keep(kept, all sections, section, name string) error {
	if all[section][name] == nil {
		return fmt.Errorf("the description has no %s %s", section, name)
	}
	if kept[section] == nil {
		kept[section] = map[string]json.RawMessage{}
	}
	kept[section][name] = all[section][name]
	return nil
}

var reference = regexp.MustCompile(`"#/components/([^/"]+)/([^/"]+)"`)

// keepReferred keeps the components that a part of the description refers to, and those that they do.
func keepReferred(kept, all sections, part json.RawMessage) error {
	for _, match := range reference.FindAllStringSubmatch(string(part), -1) {
		section, name := match[1], match[2]
		if kept[section][name] != nil {
			continue
		}
		if err := keep(kept, all, section, name); err != nil {
			return err
		}
		if err := keepReferred(kept, all, all[section][name]); err != nil {
			return err
		}
	}
	return nil
}

func (d *restDescription) check(e exchange) error {
	input, err := d.input(e)
	if err == nil {
		err = errors.Join(checkRequest(input), d.checkAnswer(input, e.answer))
	}
	if err != nil {
		return fmt.Errorf("by %s: %w", d.name, err)
	}
	return nil
}

var pathParameter = regexp.MustCompile(`{(\w+)}`)

// input finds a request's operation.
func (d *restDescription) input(e exchange) (*openapi3filter.RequestValidationInput, error) {
	request := e.request.Clone(context.Background())
	request.Body = io.NopCloser(bytes.NewReader(e.sent))
	d.mux.ServeHTTP(httptest.NewRecorder(), request)
	method, path, found := strings.Cut(request.Pattern, " /api/v3")
	if !found {
		return nil, errors.New("it is not among the operations that this test loads")
	}
	parameters := map[string]string{}
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		parameters[match[1]] = request.PathValue(match[1])
	}
	item := d.doc.Paths.Value(path)
	options := &openapi3filter.Options{SkipSettingDefaults: true, IncludeResponseStatus: true}
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return "/" + strings.Join(err.JSONPointer(), "/") + ": " + err.Reason
	})
	return &openapi3filter.RequestValidationInput{
		Request:    request,
		PathParams: parameters,
		Route:      &routers.Route{Spec: d.doc, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)},
		Options:    options,
	}, nil
}

func checkRequest(input *openapi3filter.RequestValidationInput) error {
	for name := range input.Request.URL.Query() {
		if input.Route.Operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) == nil {
			return fmt.Errorf("it has no parameter %s", name)
		}
	}
	return openapi3filter.ValidateRequest(context.Background(), input)
}

func (d *restDescription) checkAnswer(input *openapi3filter.RequestValidationInput, answer *httptest.ResponseRecorder) error {
	if slices.Contains(commonRefusals, answer.Code) {
		var body any
		if err := json.Unmarshal(answer.Body.Bytes(), &body); err != nil {
			return err
		}
		return d.doc.Components.Schemas["basic-error"].Value.VisitJSON(body)
	}
	// This passes any 304.
	return openapi3filter.ValidateResponse(context.Background(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input,
		Status:                 answer.Code,
		Header:                 answer.Header(),
		Body:                   io.NopCloser(bytes.NewReader(answer.Body.Bytes())),
		Options:                input.Options,
	})
}
