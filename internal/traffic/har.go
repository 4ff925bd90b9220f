package traffic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

type object = map[string]any

// WriteHAR writes the exchanges that q selects as an HTTP Archive 1.2, oldest first,
// and returns their number. It holds one in memory at a time.
func (s *Store) WriteHAR(ctx context.Context, w io.Writer, q Query, version string) (written int, err error) {
	summaries, err := s.List(ctx, q)
	if err != nil {
		return 0, err
	}
	slices.SortStableFunc(summaries, func(a, b Summary) int { return a.Started.Compare(b.Started) })
	creator := toJSON(object{"name": "crux", "version": version})
	if _, err := fmt.Fprintf(w, `{"log":{"version":"1.2","creator":%s,"entries":[`, creator); err != nil {
		return 0, err
	}
	separator := "\n"
	for _, summary := range summaries {
		record, err := s.load(ctx, summary.ID)
		if errors.Is(err, ErrNotFound) {
			continue // it was evicted in the meantime
		}
		if err != nil {
			return written, err
		}
		if _, err := io.WriteString(w, separator+toJSON(harEntry(record))); err != nil {
			return written, err
		}
		separator = ",\n"
		written++
	}
	_, err = io.WriteString(w, "\n]}}\n")
	return written, err
}

// harEntry gives crux's own fields a leading underscore, as the format asks.
func harEntry(r Record) object {
	address, _, _ := strings.Cut(r.URL, "#")
	request := harMessage(r.Request, object{"method": r.Method, "url": address, "queryString": harQuery(address)})
	if r.Request.Size > 0 {
		request["postData"] = harBody(r.Request, "_encoding")
	}
	content := harBody(r.Response, "encoding")
	content["size"] = len(r.Response.Body)
	if r.Response.Encoding != "" {
		content["size"] = len(strings.TrimRight(r.Response.Body, "=")) * 3 / 4
	}
	wait := min(r.FirstByteMS, r.DurationMS)
	return object{
		"startedDateTime": r.Started.Format("2006-01-02T15:04:05.000Z07:00"),
		"time":            r.DurationMS,
		"timings":         object{"send": 0, "wait": wait, "receive": r.DurationMS - wait},
		"cache":           object{},
		"request":         request,
		"response": harMessage(r.Response, object{
			"status": r.Status, "statusText": http.StatusText(r.Status),
			"redirectURL": r.Response.Header.Get("Location"), "content": content,
		}),
		"_id": r.ID, "_agent": r.Agent, "_model": r.Model, "_tokens": r.Tokens, "_cut": r.Cut, "_error": r.Error,
	}
}

func harMessage(p Payload, fields object) object {
	maps.Copy(fields, object{
		"httpVersion": "HTTP/1.1", "cookies": []object{}, "headers": harPairs(p.Header), "headersSize": -1, "bodySize": p.Size,
	})
	return fields
}

func harBody(p Payload, encodingField string) object {
	body := object{"mimeType": cmp.Or(p.Header.Get("Content-Type"), "application/octet-stream"), "text": p.Body}
	if p.Encoding != "" {
		body[encodingField] = p.Encoding
	}
	if p.Note != "" {
		body["comment"] = p.Note
	}
	return body
}

func harQuery(address string) []object {
	_, query, _ := strings.Cut(address, "?")
	values, _ := url.ParseQuery(query) // what is malformed still shows in the URL
	return harPairs(values)
}

// harPairs lists headers or query parameters, sorted by name.
func harPairs(values map[string][]string) []object {
	pairs := []object{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, value := range values[name] {
			pairs = append(pairs, object{"name": name, "value": value})
		}
	}
	return pairs
}
