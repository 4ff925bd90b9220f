package supervisor

import (
	"fmt"
	"log"
	"time"

	"crux/internal/daemon"
	"crux/internal/environ"
	"crux/internal/notify"
	"crux/internal/project"
	"crux/internal/tmux"
	"crux/pkg/types"
)

// settings returns what a supervisor that follows a crash of this one starts with.
// The caller holds changeMu, or nothing else runs yet.
func (s *supervisor) settings() daemon.Settings {
	return daemon.Settings{Environ: environ.All(), AllEnviron: s.environ, Watch: s.appliesEverySave}
}

// restoreSettings takes over the settings of the supervisor that has crashed.
func (s *supervisor) restoreSettings(settings daemon.Settings) {
	setEnvironment(settings.Environ)
	s.environ = settings.AllEnviron
	s.appliesEverySave = settings.Watch
}

// logRestart records that this supervisor, or a node, has come back by itself. It runs outside the loop.
func (s *supervisor) logRestart(remedy types.Remedy, who, cause string) {
	detail := fmt.Sprintf("%s had crashed (%s), and was started again", who, types.Truncate(cause, 200))
	event := types.Event{Kind: types.EventRemedy, Remedy: remedy, Detail: detail}
	s.post(step{stage: func() { s.router.Log(event) }, retry: true})
}

// AnnounceFailure sends a notice for a team whose supervisor keeps crashing, and so cannot send one.
func AnnounceFailure(p project.Project, settings daemon.Settings, text string) {
	setEnvironment(settings.Environ)
	applied, err := Applied(p)
	if err != nil {
		log.Printf("no notice can be sent: %v", err)
	}
	if applied == nil { // as on a node, whose hub reports it as offline
		return
	}
	withholdStored(p)
	notifier := notify.Start(func(text string, bell bool) error {
		if !tmux.IsRunning(p.TmuxSocket()) {
			return nil
		}
		server := tmux.NewServer(p.TmuxSocket(), applied.Project.Name)
		defer server.Close()
		return server.Announce(text, bell)
	})
	defer notifier.Close()
	notice := notify.Notice{Project: applied.Project.Name, Time: time.Now(), Cause: types.CauseCrashLoop, Text: text}
	notifier.Send(applied.Notify, applied.Root, settings.AllEnviron, notice)
	notifier.Wait()
}
