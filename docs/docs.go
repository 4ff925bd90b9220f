// Package docs holds the pages of the manual that the program itself uses.
package docs

import _ "embed" // for the page

// Configuration describes every key of the team file.
//
//go:embed configuration.md
var Configuration string
