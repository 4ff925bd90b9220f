//go:build e2e

package forgetest

import (
	"testing"

	"crux/internal/task/forge/gitea"
)

func TestGitea(t *testing.T) {
	t.Parallel()
	Run(t, Subject{NewRepo: NewGitea, NewClient: gitea.New, PageSize: giteaPageSize})
}
