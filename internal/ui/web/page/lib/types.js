// The shapes that the routes give; see docs/web.md.

/** @typedef {{cause: string, text: string, command: string, advice: string, person: boolean}} WaitsFor */

/**
 * @typedef {object} Agent
 * @property {string} name
 * @property {string} role
 * @property {string} plugin
 * @property {string} state
 * @property {string} detail
 * @property {WaitsFor | null} waits_for
 * @property {number} queued
 * @property {number} restarts
 * @property {string} since
 * @property {string} message
 * @property {boolean} needs_person
 * @property {boolean} paused
 * @property {boolean} held
 * @property {string} interrupted
 * @property {string} node
 * @property {boolean} intercept
 * @property {boolean} sandbox
 * @property {boolean} worktree
 * @property {{tokens: number, window: number, full: boolean}} context
 */

/**
 * @typedef {object} TeamNode
 * @property {string} name
 * @property {"online" | "offline" | "invited" | "unknown"} state
 * @property {string} detail
 * @property {string[]} agents
 * @property {string} version
 * @property {string} platform
 */

/**
 * @typedef {object} Team
 * @property {string} project
 * @property {Agent[]} agents
 * @property {TeamNode[]} nodes
 * @property {string[]} pending
 * @property {string[]} problems
 * @property {TeamEvent[]} notices
 */

/**
 * @typedef {object} TeamEvent
 * @property {number} seq
 * @property {string} time
 * @property {"state" | "message" | "notice" | "approval" | "task" | "tool" | "remedy" | "change" | "review" | "text"} kind
 * @property {string} [agent]
 * @property {string} [state]
 * @property {string} [id]
 * @property {string} [status]
 * @property {string} [detail]
 */

/**
 * @typedef {object} Message
 * @property {string} id
 * @property {string} from
 * @property {string} to
 * @property {string} agent
 * @property {string} thread
 * @property {number} hops
 * @property {string} type
 * @property {string} priority
 * @property {string} status
 * @property {string} text
 * @property {string} reply
 * @property {string} error
 * @property {string} reply_to
 * @property {string} created
 * @property {string} updated
 */

/**
 * @typedef {object} Task
 * @property {string} id
 * @property {string} title
 * @property {string} text
 * @property {string} from
 * @property {string} to
 * @property {string[]} after
 * @property {number} priority
 * @property {string} [check]
 * @property {string[]} [files]
 * @property {number} [issue]
 * @property {string} [reverts]
 * @property {string[]} [also_reverts]
 * @property {string[]} [dependents]
 * @property {boolean} [by_pr]
 * @property {string} pr
 * @property {string} [stacked_on]
 * @property {string} [parent]
 * @property {string[]} [parts]
 * @property {string} agent
 * @property {string} branch
 * @property {string} base
 * @property {string} commit
 * @property {string} status
 * @property {string} detail
 * @property {boolean} needs_person
 * @property {boolean} stranded
 * @property {WaitsFor | null} waits_for
 * @property {{path: string, reason: string}[] | null} left_out
 * @property {string[] | null} risks
 * @property {string} summary
 * @property {string} thread
 * @property {number} retries
 * @property {number} rounds
 * @property {string} created
 * @property {string} updated
 */

/**
 * @typedef {object} Run one of a gate, a set-up or a hook
 * @property {number} number
 * @property {string} name
 * @property {string} command
 * @property {string} started
 * @property {string | null} ended
 * @property {string} outcome
 * @property {string} failure
 * @property {string} [missing]
 * @property {string} [output]
 */

/**
 * @typedef {object} StoryEntry
 * @property {string} time
 * @property {string} kind
 * @property {string} label
 * @property {string} tone
 * @property {string} text
 * @property {string[]} [lines]
 * @property {boolean} [folded]
 */

/** @typedef {{id: string, agent: string, summary: string, answers: string[], since: string, away: string}} Approval */
/** @typedef {{text: string, fg?: string, bg?: string, bold?: boolean, dim?: boolean, reverse?: boolean}} Span */
/** @typedef {{lines: Span[][], width: number}} Screen */

export {};
