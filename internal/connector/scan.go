package connector

import (
	"cmp"
	"context"
	"sync"

	"crux/internal/connector/catalog"
)

// ScanResult is what a scan found out from one connector.
type ScanResult struct {
	ShortName   string `json:"short_name"`
	Name        string `json:"name"`
	Available   bool   `json:"available"`
	ProcessPath string `json:"process_path"`
	Version     string `json:"version"`
	// Error says why the script gave no answer.
	Error string `json:"error"`
}

// Scan runs the fingerprints of all scripts in parallel, and returns the results in the order of the scripts.
// If fresh is true, it does not read the cache.
func Scan(ctx context.Context, scripts []catalog.Script, fresh bool) []ScanResult {
	getEntry := loadOrRefreshEntry
	if fresh {
		getEntry = refreshEntry
	}
	results := make([]ScanResult, len(scripts))
	var group sync.WaitGroup
	for i, script := range scripts {
		result := &results[i]
		*result = ScanResult{ShortName: script.ShortName, Name: script.ShortName, Error: script.Error}
		if script.Error != "" {
			continue
		}
		group.Go(func() {
			found, err := getEntry(ctx, script, fingerprintTimeout)
			result.Name = cmp.Or(found.Name, script.ShortName)
			result.Available = found.Available
			result.ProcessPath = found.ProcessPath
			result.Version = found.Version
			if err != nil {
				result.Error = err.Error()
			}
		})
	}
	group.Wait()
	return results
}
