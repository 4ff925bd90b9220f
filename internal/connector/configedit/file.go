package configedit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"crux/internal/fileutil"
	"crux/internal/fileutil/jsonc"
	"crux/internal/fileutil/splice"
	"crux/pkg/types"
)

// File is a config file that recon found. The only way to get one is from Configs.
type File struct {
	path, kind string
	// project is the folder that the file belongs to, or "" for a user-level file.
	project string
	dialect dialect
}

// Info describes a file.
type Info struct {
	Path string `json:"path"`
	// Type is the connector's name for this kind of file.
	Type string `json:"type"`
	// Format is json, toml or text.
	Format  string `json:"format"`
	Project string `json:"project"`
}

// Info describes the file.
func (f File) Info() Info { return Info{f.path, f.kind, f.format(), f.project} }

func (f File) format() string {
	switch strings.ToLower(filepath.Ext(f.path)) {
	case ".json", ".jsonc":
		return "json"
	case ".toml":
		return "toml"
	}
	return "text"
}

// Read returns the file as it is, secrets included, and a version to pass to Write.
func (f File) Read() (content, version string, err error) {
	data, err := fileutil.ReadSettings(f.path)
	if err != nil {
		return "", "", err
	}
	content = string(data)
	return content, digest(content), f.checkEncoding(content)
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:24] }

func (f File) checkEncoding(content string) error {
	number := 0
	for line := range strings.Lines(content) {
		number++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return &SyntaxError{f.path, number, "this is not UTF-8 text; save the file as UTF-8"}
		}
	}
	return nil
}

func (f File) parse(content string) (d *document, err error) {
	switch f.format() {
	case "json":
		d, err = parseDocument(jsonSyntax{}, content)
	case "toml":
		d, err = parseDocument(tomlSyntax{}, content)
	default:
		return nil, types.Invalidf("%s is neither JSON nor TOML, so it holds no MCP servers", f.path)
	}
	return d, f.withPath(err)
}

// withPath adds the file's path to an error.
func (f File) withPath(err error) error {
	if err == nil {
		return nil
	}
	if problem, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		return &SyntaxError{f.path, problem.Line, problem.Reason}
	}
	if problem, ok := errors.AsType[*SyntaxError](err); ok {
		problem.Path = f.path
		return err
	}
	return fmt.Errorf("%s: %w", f.path, err)
}

// validate checks content that is to replace old.
func (f File) validate(content, old string) error {
	if err := f.checkEncoding(content); err != nil || f.format() == "text" {
		return err
	}
	d, err := f.parse(content)
	if err != nil || f.format() != "json" {
		return err
	}
	if splice.IsBlank(d.text) {
		return &SyntaxError{f.path, 1, "an empty file is not JSON; write {}"}
	}
	if filepath.Ext(f.path) == ".jsonc" {
		return nil
	}
	// If the file already has a comment or a comma that the agent rejects, that must not block every other edit.
	allowed := f.dialect.extensions
	before, err := f.parse(old)
	if err == nil && allowed.Check(before.text) != nil {
		return nil
	}
	return f.withPath(allowed.Check(d.text))
}
