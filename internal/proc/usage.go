package proc

import "time"

// ProcessorTime returns what a family's living processes, apart from its root, have
// used, with those that they have waited for. Only a difference of two readings means anything.
func (f Family) ProcessorTime() time.Duration {
	var used time.Duration
	for _, pid := range f.Members() {
		if pid != f.Root {
			used += processorTime(pid)
		}
	}
	return used
}
