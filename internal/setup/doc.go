// Package setup holds what `crux init`, `doctor`, `try` and `demo` share: finding an agent's
// program, and throwaway projects, in which agents run apart from the user's own team.
package setup
