package task

// The steps. A task with none has ended, or waits for a person.
const (
	stepQueued       = "queued"     // for the tasks before it, and for its agent
	stepCollecting   = "collecting" // the work from a worktree that it leaves
	stepPreparing    = "preparing"  // the worktree
	stepPrompting    = "briefing"   // waits to tell the agent what is next
	stepInTurn       = "turn"
	stepChecking     = "checking"
	stepReviewQueued = "review queued" // for a reviewer who is free
	stepCheckingOut  = "checking out"  // the commit, for that reviewer
	stepInReview     = "review"
	stepTryingMerge  = "trying" // the merge, with its gates
	stepSigning      = "signing"
	stepLanding      = "landing"
)
