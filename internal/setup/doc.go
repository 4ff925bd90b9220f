// Package setup holds the code that `crux init`, `doctor`, `try` and `demo` share. Each of
// those commands has a package below this one.
//
// program.go finds an agent's program. temp_project.go makes temporary projects, and temp_host.go
// runs agents in one, apart from the user's team.
package setup
