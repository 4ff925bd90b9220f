package pane

import (
	"errors"
	"io/fs"
	"time"

	"crux/internal/connector/host"
	"crux/internal/runner/spool"
)

// tidyDelay keeps the sync that tidying needs away from a turn's start and end.
const tidyDelay = 2 * time.Second

// Stored implements runner.Runner.
func (r *Runner) Stored(id string, attempt int) {
	r.post(func() {
		if done := r.Done; done != nil && done.ID == id && done.Attempt == attempt {
			without := *done
			without.Reply = ""
			r.Done = &without
		}
	})
}

func (r *Runner) hookSpool() spool.File { return spool.File{Dir: r.dir, Name: spoolFile} }

// tidy drops what the spools and the journal have passed on, so that only the store holds
// texts and replies, for as long as `keep` says.
func (r *Runner) tidy() {
	switch {
	case !r.spooled && !r.mayCompact():
		r.tidyAt = 0
	case r.tidyAt == 0:
		r.tidyAt = r.now + tidyDelay
	case r.now >= r.tidyAt:
		r.tidyAt = 0
		_ = r.dropPast() // a later step tries again
	}
	if r.tidyAt > 0 {
		r.lookAt(r.tidyAt)
	}
}

func (r *Runner) mayCompact() bool { return r.Turn == nil && r.journal.hasPast() }

func (r *Runner) dropPast() (err error) {
	// After a crash of the machine, the journal must have all that the entries said.
	current := &record{r.commonRecord, r.kinds}
	if r.mayCompact() {
		err = r.journal.compact(current)
	} else {
		err = r.journal.save(current, true)
	}
	if err == nil && r.spooled {
		err = r.dropSpools()
		r.spooled = err != nil
	}
	return err
}

func (r *Runner) dropSpools() error {
	switch {
	case r.Tag == "":
		return r.removeSpools()
	case r.Root == "": // an older crux launched it, whose writers take no lock
		return nil
	case !r.Hosted:
		return r.hookSpool().Drop(r.Spool)
	case r.Turn != nil && r.Turn.Phase == running:
		return host.Drop(r.dir, r.Spool, r.kinds.Turns-1)
	}
	return host.Drop(r.dir, r.Spool, r.kinds.Turns)
}

func (r *Runner) removeSpools() error {
	if err := r.dir.Remove(spoolFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return host.Clear(r.dir)
}
