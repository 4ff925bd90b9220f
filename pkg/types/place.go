package types

// Place is where a task stands in the checklist that it comes from.
type Place struct {
	// File is the checklist's path, relative to the project's folder.
	File string `json:"file"`
	// Under has the headings and the plain bullets above the item, outermost first.
	Under []string `json:"under,omitempty"`
}
