package pane

import (
	"errors"
	"io/fs"
	"time"

	"crux/internal/connector/host"
	"crux/internal/runner/rules"
	"crux/internal/runner/spool"
	"crux/pkg/types"
)

// pruneDelay keeps the sync that pruning needs away from a turn's start and end.
const pruneDelay = 2 * time.Second

func (r *Runner) hookSpool() spool.File { return spool.File{Dir: r.dir, Name: spoolFile} }

// readSignals returns what the agent's hooks have reported since the last call.
func (r *Runner) readSignals() (signals []rules.Signal) {
	entries, next := r.hookSpool().Read(r.agent.SpoolOffset)
	r.agent.SpoolOffset = next
	r.hasReadSpool = r.hasReadSpool || len(entries) > 0
	for _, entry := range entries {
		if signal, ok := r.spec.Plugin.ReadHook([]byte(entry.Payload)); ok {
			signals = append(signals, rules.Signal{Signal: signal, Time: entry.Time.Local()})
		}
	}
	return signals
}

// readSpool gives the machine all that the agent's hooks or its host have reported. wasKilled says that
// crux has just ended the agent. A host may then have seen its session die, which is no failure of the turn.
func (r *Runner) readSpool(wasKilled bool) {
	switch m := r.agent.Machine().(type) {
	case *rules.FullScreenMachine:
		for _, signal := range r.readSignals() {
			m.HandleSignal(signal)
		}
	case *rules.ConnectorMachine:
		entries, next := host.ReadEntries(r.dir, r.agent.SpoolOffset)
		r.agent.SpoolOffset = next
		r.hasReadSpool = r.hasReadSpool || len(entries) > 0
		for _, entry := range entries {
			isFailure := entry.Ended != nil && entry.Ended.Ending != types.EndAnswered
			if !wasKilled || !isFailure {
				m.HandleEntry(entry, entry.Time.Local())
			}
		}
	}
}

// pruneIfDue calls prune once there has been something to remove for pruneDelay.
func (r *Runner) pruneIfDue() {
	now := r.agent.Now()
	switch {
	case !r.hasReadSpool && !r.canCompact():
		r.pruneAt = 0
	case r.pruneAt == 0:
		r.pruneAt = now + pruneDelay
	case now >= r.pruneAt:
		r.pruneAt = 0
		_ = r.prune() // a later step tries again
	}
	if r.pruneAt > 0 {
		r.agent.StepBy(r.pruneAt)
	}
}

func (r *Runner) canCompact() bool { return !r.agent.HasTurn() && r.journal.hasOldRecords() }

// prune removes the journal's old records, and the spool entries that have been read. Only
// the store then holds texts and replies, for as long as `keep` says.
func (r *Runner) prune() (err error) {
	// The journal is synced first, so that a crash of the machine loses nothing that the entries said.
	if r.canCompact() {
		err = r.journal.compact(r.agent.Record())
	} else {
		err = r.journal.save(r.agent.Record(), true)
	}
	if err != nil || !r.hasReadSpool {
		return err
	}
	err = r.dropReadEntries()
	r.hasReadSpool = err != nil
	return err
}

func (r *Runner) dropReadEntries() error {
	if r.agent.Tag == "" {
		return r.removeSpools()
	}
	if r.agent.Root == "" {
		return nil // an older crux launched the agent, and its writers do not lock the spool
	}
	if m, ok := r.agent.Machine().(*rules.ConnectorMachine); ok {
		return host.DropEntries(r.dir, r.agent.SpoolOffset, m.LastEndedTurn())
	}
	return r.hookSpool().Drop(r.agent.SpoolOffset)
}

func (r *Runner) removeSpools() error {
	if err := r.dir.Remove(spoolFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return host.ClearSpools(r.dir)
}
