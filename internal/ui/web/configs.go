package web

import (
	"context"
	"fmt"
	"strings"

	"crux/internal/connector/configedit"
	"crux/pkg/types"
)

type configRequest struct {
	Connector string `json:"connector"`
	File      string `json:"file"`
	Reveal    bool   `json:"reveal"`
	Content   string `json:"content"`
	Version   string `json:"version"`
}

type configResponse struct {
	configedit.Info
	Content string `json:"content"`
	Masked  bool   `json:"masked"`
	// Version is withheld from a masked text, which therefore cannot be saved.
	Version string `json:"version"`
}

func (s *Server) configs(ctx context.Context, name string) (configedit.Configs, error) {
	script, err := s.options.Script(name)
	if err != nil {
		return configedit.Configs{}, err
	}
	return configedit.Find(ctx, script, s.options.Dir)
}

func (s *Server) listConfigs(ctx context.Context, request configRequest) ([]configedit.Info, error) {
	configs, err := s.configs(ctx, request.Connector)
	files := []configedit.Info{}
	for _, file := range configs.Files() {
		files = append(files, file.Info())
	}
	return files, err
}

// openConfig returns a file as it is, secrets included.
func (s *Server) openConfig(ctx context.Context, request configRequest) (file configedit.File, shown configResponse, err error) {
	configs, err := s.configs(ctx, request.Connector)
	if err != nil {
		return file, shown, err
	}
	file, err = configs.File(request.File)
	if err != nil {
		return file, shown, err
	}
	shown.Info = file.Info()
	shown.Content, shown.Version, err = file.Read()
	return file, shown, err
}

func (s *Server) readConfig(ctx context.Context, request configRequest) (configResponse, error) {
	file, shown, err := s.openConfig(ctx, request)
	if err != nil || request.Reveal {
		return shown, err
	}
	hidden, err := file.Hide(shown.Content)
	if err != nil {
		return configResponse{}, fmt.Errorf("%w; secrets cannot be hidden in a broken file, so reveal it to fix it", err)
	}
	if hidden != shown.Content {
		shown.Content = hidden
		shown.Masked = true
		shown.Version = ""
	}
	return shown, nil
}

func (s *Server) writeConfig(ctx context.Context, request configRequest) (configedit.Saved, error) {
	file, old, err := s.openConfig(ctx, request)
	if err != nil {
		return configedit.Saved{}, err
	}
	hidden, _ := file.Hide(old.Content) // a broken file was never shown masked
	if request.Version == "" || addsMask(request.Content, old.Content, hidden) {
		return configedit.Saved{}, types.Invalidf("a text with %s in place of its secrets, or without a version, is not saved; "+
			"reveal the file and edit that", configedit.Mask)
	}
	return file.Write(request.Content, request.Version)
}

// addsMask reports whether content has a mask in place of a secret, as when a masked text is sent with the version
// of another read. A line that was in the file already, as in a file of instructions, does not count.
func addsMask(content, old, hidden string) bool {
	had := map[string]int{}
	for line := range strings.Lines(old) {
		had[strings.TrimSpace(line)]++
	}
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		had[line]--
		if had[line] >= 0 {
			continue
		}
		if strings.Contains(line, configedit.Mask) || strings.Contains(line, configedit.Cut) && strings.Contains(hidden, line) {
			return true
		}
	}
	return false
}

func (s *Server) listServers(ctx context.Context, request configRequest) (configedit.Listing, error) {
	configs, err := s.configs(ctx, request.Connector)
	return configs.Servers(), err
}

type serverRequest struct {
	configedit.Target
	Connector string            `json:"connector"`
	Server    configedit.Server `json:"server"`
}

type serverChange func(configedit.Configs, configedit.Target, configedit.Server) (configedit.Edited, error)

func (s *Server) mcpServerRoute(change serverChange) handler {
	return post(func(ctx context.Context, request serverRequest) (configedit.Edited, error) {
		configs, err := s.configs(ctx, request.Connector)
		if err != nil {
			return configedit.Edited{}, err
		}
		return change(configs, request.Target, request.Server)
	})
}

func removeServer(configs configedit.Configs, target configedit.Target, _ configedit.Server) (configedit.Edited, error) {
	return configs.RemoveServer(target)
}
