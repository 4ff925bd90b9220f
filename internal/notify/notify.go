// Package notify tells a person of a notice, in the ways that the config asks for.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"crux/internal/config"
	"crux/internal/proc"
	"crux/pkg/types"
)

const (
	deliveryTimeout = 15 * time.Second
	// maxRunning bounds the deliveries under way, should a command or a server hang.
	maxRunning = 64
)

// Notice is what a command reads on its standard input, and a webhook is sent.
type Notice struct {
	Project string            `json:"project"`
	Time    time.Time         `json:"time"`
	Cause   types.NoticeCause `json:"cause"`
	Agent   string            `json:"agent"`
	// Text is one whole line for a person, which chat services show as it is.
	Text string `json:"text"`
}

// Notifier delivers in the background. A failure is logged, and causes no notice in turn.
type Notifier struct {
	announce func(text string, bell bool) error
	ctx      context.Context
	cancel   context.CancelFunc
	slots    chan struct{}
	running  sync.WaitGroup
}

// Start returns a notifier that reaches attached people through announce.
func Start(announce func(text string, bell bool) error) *Notifier {
	ctx, cancel := context.WithCancel(context.Background())
	return &Notifier{announce: announce, ctx: ctx, cancel: cancel, slots: make(chan struct{}, maxRunning)}
}

// Close gives the deliveries under way a moment, and then ends them.
func (n *Notifier) Close() {
	defer time.AfterFunc(2*time.Second, n.cancel).Stop()
	n.running.Wait()
	n.cancel()
}

// Send delivers a notice. A command runs in dir. Of a variable that environ holds
// twice, the later value counts.
func (n *Notifier) Send(settings config.Notify, dir string, environ []string, notice Notice) {
	if settings.On != nil && !slices.Contains(settings.On, notice.Cause) {
		return
	}
	body, _ := json.Marshal(notice) // strings and a time
	if settings.Tmux || settings.Bell {
		text := "crux: " + strings.Join(strings.Fields(notice.Text), " ")
		if !settings.Tmux {
			text = ""
		}
		go func() { _ = n.announce(text, settings.Bell) }() // with no tmux, nobody is attached
	}
	if settings.Desktop {
		n.deliver("desktop", func(ctx context.Context) error {
			return runCommand(ctx, proc.NotificationCommand("crux: "+notice.Project, notice.Text), dir, environ, notice, nil)
		})
	}
	if len(settings.Command) > 0 {
		n.deliver("command", func(ctx context.Context) error {
			return runCommand(ctx, settings.Command, dir, environ, notice, append(body, '\n'))
		})
	}
	if settings.Webhook != "" {
		address := config.ExpandText(settings.Webhook, func(name string) (value string) {
			for _, entry := range environ {
				if rest, ok := strings.CutPrefix(entry, name+"="); ok {
					value = rest
				}
			}
			return value
		})
		n.deliver("webhook", func(ctx context.Context) error { return postWebhook(ctx, address, body) })
	}
}

func (n *Notifier) deliver(channel string, send func(context.Context) error) {
	select {
	case n.slots <- struct{}{}:
	default:
		log.Printf("notify by %s: skipped, as %d earlier notices are still on their way", channel, maxRunning)
		return
	}
	n.running.Go(func() {
		defer func() { <-n.slots }()
		ctx, cancel := context.WithTimeout(n.ctx, deliveryTimeout)
		defer cancel()
		if err := send(ctx); err != nil {
			log.Printf("notify by %s: %v", channel, err)
		}
	})
}

// runCommand passes the notice as data, never as part of the command.
func runCommand(ctx context.Context, argv []string, dir string, environ []string, notice Notice, stdin []byte) error {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Stdin = bytes.NewReader(stdin)
	cmd.WaitDelay = time.Second
	cmd.Env = append(slices.Clone(environ), "CRUX_NOTICE="+notice.Text, "CRUX_NOTICE_CAUSE="+string(notice.Cause), "CRUX_NOTICE_AGENT="+notice.Agent)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd.Run()
}

// postWebhook keeps the address, which is often a secret, out of its errors.
func postWebhook(ctx context.Context, address string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the address is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the server answered %s", response.Status)
	}
	return nil
}
