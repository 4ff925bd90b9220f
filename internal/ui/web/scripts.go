package web

import (
	"cmp"
	"context"

	"crux/internal/api"
	"crux/internal/connector/author"
	"crux/internal/connector/catalog"
	"crux/pkg/types"
)

const builtInWarning = "An upgrade of crux replaces the built-in script. Your edit is saved as a script of your own, " +
	"which is used in its place and gets none of an upgrade's fixes. Reset brings the built-in back."

type scriptRequest struct {
	author.Choice
	Source string `json:"source"`
	// File is an upload's name, for errors.
	File string `json:"file"`
	// Replace is the user's script of the same name, which they have agreed to overwrite.
	Replace *author.Choice `json:"replace"`
	All     bool           `json:"all"`
	// Paths are the files that the user has agreed to lose in a reset.
	Paths []string `json:"paths"`
}

// editorInfo is what the page's editor needs besides a script's source.
type editorInfo struct {
	Revision string `json:"revision"`
	Warning  string `json:"warning"`
}

func editorInfoOf(script catalog.Script, builtIn bool) editorInfo {
	e := editorInfo{Revision: script.Revision()}
	if builtIn {
		e.Warning = builtInWarning
	}
	return e
}

func scriptChoice(q *query) author.Choice {
	return author.Choice{Name: q.Get("name"), Origin: catalog.Origin(q.Get("origin")), Path: q.Get("path")}
}

func (s *Server) pick(request scriptRequest, prefer func(catalog.Script) bool) (catalog.Script, error) {
	return author.PickToChange(request.Choice, string(s.options.Client.Project), prefer)
}

func isEnabled(script catalog.Script) bool { return script.Enabled }

func (s *Server) listScripts(ctx context.Context, _ api.None) ([]author.Entry, error) {
	entries, err := author.List(ctx, string(s.options.Client.Project), s.options.Release)
	if len(entries) > 0 { // one folder that cannot be read must not hide the rest
		err = ctx.Err()
	}
	return entries, err
}

func (s *Server) scriptSource(ctx context.Context, choice author.Choice) (any, error) {
	script, err := author.Pick(choice, string(s.options.Client.Project), isEnabled)
	if err != nil {
		return nil, err
	}
	return struct {
		author.Entry
		editorInfo
		Source string `json:"source"` // unlike Entry's, it is there even if it is empty
	}{author.Inspect(ctx, script, s.options.Release), editorInfoOf(script, script.Origin == catalog.BuiltIn), script.Source}, nil
}

type scriptChange func(context.Context, scriptRequest) (any, error)

func (s *Server) scriptRoute(change scriptChange) handler {
	return post(func(ctx context.Context, request scriptRequest) (any, error) {
		s.scriptsMu.Lock()
		defer s.scriptsMu.Unlock()
		return change(ctx, request)
	})
}

func savedScript(saved author.Saved, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return struct {
		author.Saved
		editorInfo
	}{saved, editorInfoOf(catalog.Read(saved.Path, catalog.User), saved.ReplacesBuiltIn)}, nil
}

func (s *Server) saveScript(ctx context.Context, request scriptRequest) (any, error) {
	if request.Revision == "" {
		return nil, types.Invalidf("give the revision that came with the source")
	}
	script, err := s.pick(request, isEnabled)
	if err != nil {
		return nil, err
	}
	return savedScript(author.Update(ctx, script, request.Source, request.Replace))
}

func uploadScript(ctx context.Context, request scriptRequest) (any, error) {
	return savedScript(author.Add(ctx, cmp.Or(request.File, "upload.lua"), request.Source, request.Replace))
}

func newScript(ctx context.Context, request scriptRequest) (any, error) {
	return savedScript(author.New(ctx, request.Name))
}

func (s *Server) setScriptEnabled(on bool) scriptChange {
	return func(_ context.Context, request scriptRequest) (any, error) {
		script, err := s.pick(request, func(script catalog.Script) bool { return script.Enabled != on })
		if err != nil {
			return nil, err
		}
		result := jsonObject{"short_name": script.ShortName, "origin": script.Origin, "path": script.Path, "enabled": on}
		return result, catalog.SetEnabled(script, on)
	}
}

func (s *Server) deleteScript(_ context.Context, request scriptRequest) (any, error) {
	script, err := s.pick(request, func(script catalog.Script) bool { return script.Origin == catalog.User })
	if err != nil {
		return nil, err
	}
	kept, err := catalog.Remove(script)
	return jsonObject{"path": script.Path, "backups": []string{kept}}, err
}

func resetScripts(_ context.Context, request scriptRequest) (any, error) {
	if request.All == (request.Name != "") {
		return nil, types.Invalidf(`give either the name of a built-in or "all": true`)
	}
	kept, err := catalog.Reset(request.Name, request.Paths)
	return jsonObject{"backups": kept}, err
}
