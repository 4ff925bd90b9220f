package pane

import (
	"errors"
	"io/fs"
	"time"

	"crux/internal/connector/host"
	"crux/internal/runner/spool"
)

// pruneDelay keeps the sync that tidying needs away from a turn's start and end.
const pruneDelay = 2 * time.Second

// Stored implements runner.Runner.
func (r *Runner) Stored(id string, attempt int) {
	r.post(func() {
		if done := r.FinalReport; done != nil && done.ID == id && done.Attempt == attempt {
			without := *done
			without.Reply = ""
			r.FinalReport = &without
		}
	})
}

func (r *Runner) hookSpool() spool.File { return spool.File{Dir: r.dir, Name: spoolFile} }

// pruneIfDue drops what the spools and the journal have passed on, so that only the store holds
// texts and replies, for as long as `keep` says.
func (r *Runner) pruneIfDue() {
	switch {
	case !r.hasReadSpool && !r.mayCompact():
		r.pruneAt = 0
	case r.pruneAt == 0:
		r.pruneAt = r.now + pruneDelay
	case r.now >= r.pruneAt:
		r.pruneAt = 0
		_ = r.prune() // a later step tries again
	}
	if r.pruneAt > 0 {
		r.stepBy(r.pruneAt)
	}
}

func (r *Runner) mayCompact() bool { return r.Turn == nil && r.journal.hasOldRecords() }

func (r *Runner) prune() (err error) {
	// After a crash of the machine, the journal must have all that the entries said.
	current := &record{r.commonRecord, r.kinds}
	if r.mayCompact() {
		err = r.journal.compact(current)
	} else {
		err = r.journal.save(current, true)
	}
	if err == nil && r.hasReadSpool {
		err = r.dropSpools()
		r.hasReadSpool = err != nil
	}
	return err
}

func (r *Runner) dropSpools() error {
	switch {
	case r.Tag == "":
		return r.removeSpools()
	case r.Root == "": // an older crux launched it, whose writers take no lock
		return nil
	case !r.IsConnector:
		return r.hookSpool().Drop(r.SpoolOffset)
	case r.Turn != nil && r.Turn.Phase == phaseRunning:
		return host.Drop(r.dir, r.SpoolOffset, r.kinds.HostTurn-1)
	}
	return host.Drop(r.dir, r.SpoolOffset, r.kinds.HostTurn)
}

func (r *Runner) removeSpools() error {
	if err := r.dir.Remove(spoolFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return host.Clear(r.dir)
}
