package task

// A task's steps, in their usual order. The strings are stored, so they must not change.
const (
	stepNone            = ""              // the task has ended, or has stopped for a person
	stepQueued          = "queued"        // waiting for its dependencies, and for a free agent
	stepLeaving         = "leaving"       // waiting until its agent has stopped, as it moves to another
	stepCollecting      = "collecting"    // committing what is left in its old worktree, as it moves to another
	stepPreparing       = "preparing"     // checking out its branch in the agent's worktree
	stepListingWork     = "listing"       // listing its work so far, for an agent that does not remember it
	stepPrompting       = "briefing"      // waiting until the agent can be sent the next prompt
	stepInTurn          = "turn"          // the agent is working
	stepRunningGates    = "checking"      // committing the agent's work, and running the gates on it
	stepReverting       = "reverting"     // in place of the steps above, for a revert: committing the inverse, and running the gates on it
	stepRedBase         = "red base"      // waiting for a base that fails the same gate by itself
	stepRechecking      = "rechecking"    // running the gates on its work on top of the base, after that wait
	stepReviewQueued    = "review queued" // waiting for a free reviewer
	stepPreparingReview = "checking out"  // checking out its commit for that reviewer
	stepInReview        = "review"        // the reviewer is working
	stepMergeQueued     = "merge queued"  // waiting for its turn in the merge queue
	stepTryingMerge     = "trying"        // building its candidate: its change on top of the base, and of those ahead of it
	stepGatingMerge     = "gating"        // running the gates on that candidate
	stepMergeTried      = "tried"         // waiting until those ahead of it have landed
	stepSigning         = "signing"       // signing the resulting commit, if the user's git does that
	stepLanding         = "landing"       // moving the base branch to that commit
	stepPushQueued      = "push queued"   // under `merge: pr`, in place of the merge queue: waiting for the task under it
	stepUpdating        = "updating"      // joining its work with the remote's, checking the result, and making the commit to push
	stepPushing         = "pushing"       // pushing that commit
	stepOpening         = "opening"       // opening its pull request, or bringing that up to date
	stepAwaitingParts   = "parts"         // waiting until the tasks that it was split into are merged
)
