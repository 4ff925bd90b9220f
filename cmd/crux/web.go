package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"crux/internal/api"
	"crux/internal/connector/catalog"
	"crux/internal/connector/session"
	"crux/internal/project"
	"crux/internal/ui/web"
	"crux/pkg/types"
)

// webPort is the default port. It spells crux on a phone's keypad.
const webPort = 2789

func (a *app) webCommand() *cobra.Command {
	var port int
	var open bool
	command := &cobra.Command{
		Use: "web", Args: cobra.NoArgs,
		Short: "Serve a web page to watch and control the team, and to manage connectors",
		Long: "Listens on 127.0.0.1, prints an address with a new token, and serves until Ctrl-C. It\n" +
			"keeps running across `crux down` and `crux up`. Anyone with the address can do all that you can.",
		Example: "  crux web --open\n  crux web --port 0 --json",
		RunE: withSignalCleanup(func(command *cobra.Command, _ []string) error {
			server, err := a.listen(port, command.Flags().Changed("port"))
			if err != nil {
				return err
			}
			if err := a.printResult(map[string]string{"url": server.URL()}, "%s", server.URL()); err != nil {
				return err
			}
			if !a.json {
				printNote("serving until Ctrl-C; keep the address to yourself")
			}
			var opening sync.WaitGroup
			defer opening.Wait()
			ctx, stop := context.WithCancel(command.Context())
			defer stop()
			if open {
				opening.Go(func() {
					if err := server.Open(ctx); err != nil {
						printNote("cannot start a browser (%v); open the address yourself, or set BROWSER", err)
					}
				})
			}
			return server.Serve(ctx)
		}),
	}
	command.Flags().IntVar(&port, "port", webPort, "listen on port `N`; 0 is any free one")
	command.Flags().BoolVar(&open, "open", false, "open the page in your browser")
	return command
}

// listen listens on a port. If that is in use and the user has not chosen it, it takes any free one.
func (a *app) listen(port int, isChosen bool) (*web.Server, error) {
	if port < 0 || port > 65535 {
		return nil, types.Invalidf("--port takes a number from 0 to 65535")
	}
	// Refuse an agent of any team, since the page can change things outside this project.
	if os.Getenv(project.TokenVariable) != "" {
		return nil, fmt.Errorf("%w: web", api.ErrUserOnly)
	}
	client, err := a.client()
	if err != nil {
		return nil, err
	}
	client.IsImpatient = true // the page shows an outage, and tries again by itself
	options := web.Options{Client: client, Dir: a.dir, Release: version(), Script: a.findScript, Session: a.webSession}
	server, err := web.Listen(port, options)
	switch {
	case !errors.Is(err, syscall.EADDRINUSE):
		return server, err
	case isChosen:
		return nil, fmt.Errorf("port %d is taken; choose another, or --port 0 for any free one", port)
	}
	printNote("port %d is taken, so this page has another", port)
	return web.Listen(0, options)
}

func (a *app) webSession(request web.ChatRequest) (catalog.Script, session.Settings, error) {
	flags := sessionFlags{permission: cmp.Or(request.Permission, "standard"), model: request.Model, resume: request.Resume}
	return a.sessionSettings(request.Connector, flags, request.Args)
}
