// Package notify delivers a notice to a person through the channels that the team file
// selects: tmux, the bell, the desktop, a command or a webhook. Start with Notifier.Send.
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
	"crux/internal/environ"
	"crux/internal/proc"
	"crux/pkg/types"
)

const (
	deliveryTimeout = 15 * time.Second
	closeGrace      = 2 * time.Second
	// maxRunning limits the deliveries in progress, in case a command or a server hangs.
	maxRunning = 64
)

// Notice is the JSON that a command reads on its standard input, and that a webhook receives.
type Notice struct {
	Project string            `json:"project"`
	Time    time.Time         `json:"time"`
	Cause   types.NoticeCause `json:"cause"`
	Agent   string            `json:"agent"`
	// Text is one whole line for a person, which chat services show as it is.
	Text string `json:"text"`
}

// Notifier delivers notices in the background. A failed delivery is logged, and causes no further notice.
type Notifier struct {
	announce func(text string, bell bool) error
	ctx      context.Context
	cancel   context.CancelFunc
	slots    chan struct{}
	running  sync.WaitGroup
	// announcing counts the calls of announce. They cannot be cancelled, so Close does not wait for them.
	announcing sync.WaitGroup
}

// Start returns a notifier. announce shows a text to the people who are attached in tmux.
func Start(announce func(text string, bell bool) error) *Notifier {
	ctx, cancel := context.WithCancel(context.Background())
	return &Notifier{announce: announce, ctx: ctx, cancel: cancel, slots: make(chan struct{}, maxRunning)}
}

// Wait returns once every delivery has ended.
func (n *Notifier) Wait() {
	n.running.Wait()
	n.announcing.Wait()
}

// Close waits up to closeGrace for the deliveries in progress, and then cancels them.
func (n *Notifier) Close() {
	timer := time.AfterFunc(closeGrace, n.cancel)
	defer timer.Stop()
	n.running.Wait()
	n.cancel()
}

// Send delivers a notice. A command runs in dir with variables, and variables also expands
// the webhook's address.
func (n *Notifier) Send(settings config.Notify, dir string, variables []string, notice Notice) {
	if settings.On != nil && !slices.Contains(settings.On, notice.Cause) {
		return
	}
	if settings.Tmux || settings.Bell {
		text := "crux: " + strings.Join(strings.Fields(notice.Text), " ")
		if !settings.Tmux {
			text = ""
		}
		n.announcing.Go(func() { _ = n.announce(text, settings.Bell) }) // with no tmux, nobody is attached
	}
	for _, channel := range Channels(settings, dir, variables, notice) {
		n.deliver(channel)
	}
}

// Channel is one way for a notice to reach a person who is not attached.
type Channel struct {
	// Name is the channel's key in the team file.
	Name string
	send func(context.Context) error
}

// Deliver sends the notice, and waits for the result.
func (c Channel) Deliver(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	err := c.send(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s", deliveryTimeout)
	}
	return err
}

// Channels returns those that the settings select for a notice, whatever its cause.
func Channels(settings config.Notify, dir string, variables []string, notice Notice) (channels []Channel) {
	body, _ := json.Marshal(notice) // strings and a time cannot fail
	if settings.Desktop {
		channels = append(channels, Channel{"desktop", func(ctx context.Context) error {
			return runCommand(ctx, proc.NotificationCommand("crux: "+notice.Project, notice.Text), dir, variables, notice, nil)
		}})
	}
	if len(settings.Command) > 0 {
		channels = append(channels, Channel{"command", func(ctx context.Context) error {
			return runCommand(ctx, settings.Command, dir, variables, notice, append(body, '\n'))
		}})
	}
	if settings.Webhook != "" {
		address := config.ExpandText(settings.Webhook, func(name string) string { return getenv(variables, name) })
		channels = append(channels, Channel{"webhook", func(ctx context.Context) error { return postWebhook(ctx, address, body) }})
	}
	return channels
}

// getenv returns a variable's value in variables. If it is there twice, the later value counts.
func getenv(variables []string, name string) string {
	for _, entry := range slices.Backward(variables) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

func (n *Notifier) deliver(channel Channel) {
	select {
	case n.slots <- struct{}{}:
	default:
		log.Printf("notify by %s: skipped, as %d earlier notices are still on their way", channel.Name, maxRunning)
		return
	}
	n.running.Go(func() {
		defer func() { <-n.slots }()
		if err := channel.Deliver(n.ctx); err != nil {
			log.Printf("notify by %s: %v", channel.Name, err)
		}
	})
}

// runCommand passes the notice in variables and on the standard input, never in the command line.
func runCommand(ctx context.Context, argv []string, dir string, variables []string, notice Notice, stdin []byte) error {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Stdin = bytes.NewReader(stdin)
	cmd.WaitDelay = time.Second
	cmd.Env = append(environ.Filter(variables),
		"CRUX_NOTICE="+notice.Text, "CRUX_NOTICE_CAUSE="+string(notice.Cause), "CRUX_NOTICE_AGENT="+notice.Agent)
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
