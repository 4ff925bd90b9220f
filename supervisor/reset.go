package supervisor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"crux/internal/fileutil"
	"crux/internal/project"
	"crux/internal/runner/pane"
	"crux/internal/store"
	"crux/internal/task/gatelog"
	"crux/internal/traffic"
)

var errNotDown = errors.New("the team is running, or has crashed and left its agents; stop it with `crux down` first")

// History is what Reset drops.
type History struct {
	store.Counts
	// Conversations counts the agents that would have resumed a conversation.
	Conversations int  `json:"conversations"`
	Traffic       bool `json:"traffic"`
	// Damage says why the store could not be counted, or is "".
	Damage string `json:"damage"`
}

// Reset drops the history and the queues of a team that is down, if confirm returns true.
// It keeps what a person would have to set up again: the nodes, and browsers' sign-ins.
func Reset(p project.Project, confirm func(History) bool) error {
	if !hasState(p) {
		confirm(History{})
		return nil
	}
	lock, err := p.Lock()
	if errors.Is(err, project.ErrLocked) {
		return errNotDown
	} else if err != nil {
		return err
	}
	defer lock.Close()
	if pane.HasRunningAgents(p) || p.HasMonitor() {
		return errNotDown
	}
	history := History{Conversations: pane.CountConversations(p), Traffic: fileutil.Exists(p.State(traffic.File))}
	err = store.WithReadOnly(p.State(store.File), func(s *store.Store) (err error) {
		history.Counts, err = s.Counts()
		return err
	})
	switch {
	case errors.Is(err, store.ErrNewer):
		return err
	case err != nil:
		history.Damage = err.Error() // offline nodes are no obstacle, as their replies could not be stored anyway
	default:
		if nodes, _, _ := OfflineNodes(p); len(nodes) > 0 {
			return fmt.Errorf("%s; run `crux down` once it is back, or `crux up` and `crux node revoke %s`", nodes[0].Detail, nodes[0].Name)
		}
	}
	if !confirm(history) {
		return nil
	}
	// Remove the store first. If only the journals were gone, its open messages could be sent twice.
	for _, name := range []string{store.File, traffic.File} {
		for _, suffix := range []string{"", "-wal", "-shm"} {
			if err := os.RemoveAll(p.State(name + suffix)); err != nil {
				return fmt.Errorf("reset: %w", err)
			}
		}
	}
	p.ClearFailure()
	logs := filepath.Dir(gatelog.Folder(p, ""))
	return errors.Join(pane.ForgetAgents(p), removeRunState(p), os.RemoveAll(logs), os.RemoveAll(p.LogFile()), os.RemoveAll(p.LogFile()+".old"))
}
