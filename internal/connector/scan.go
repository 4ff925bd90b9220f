package connector

import (
	"cmp"
	"context"
	"sync"

	"crux/internal/connector/catalog"
)

// Sighting is what a scan learns from one connector.
type Sighting struct {
	ShortName   string `json:"short_name"`
	Name        string `json:"name"`
	Available   bool   `json:"available"`
	ProcessPath string `json:"process_path"`
	Version     string `json:"version"`
	// Error says why the script gave no answer.
	Error string `json:"error"`
}

// Scan asks all scripts at once for their agents, and answers in their order.
// With fresh it takes nothing from the cache.
func Scan(ctx context.Context, scripts []catalog.Script, fresh bool) []Sighting {
	identify := recall
	if fresh {
		identify = refresh
	}
	sightings := make([]Sighting, len(scripts))
	var all sync.WaitGroup
	for i, script := range scripts {
		sighting := &sightings[i]
		*sighting = Sighting{ShortName: script.ShortName, Name: script.ShortName, Error: script.Error}
		if script.Error != "" {
			continue
		}
		all.Go(func() {
			found, err := identify(ctx, script, fingerprintLimit)
			sighting.Name = cmp.Or(found.Name, script.ShortName)
			sighting.Available = found.Available
			sighting.ProcessPath = found.ProcessPath
			sighting.Version = found.Version
			if err != nil {
				sighting.Error = err.Error()
			}
		})
	}
	all.Wait()
	return sightings
}
