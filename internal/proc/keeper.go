package proc

import "slices"

// KeeperVariable is set in the environment of a keeper: a process that, when signalled, shuts down
// its own children in order. It must not pass the variable on. A browser needs a keeper, since it
// loses its latest cookies if it is signalled together with its helper processes.
const KeeperVariable = "CRUX_KEEPER"

// childrenOfKeepers lists the processes that a keeper among the members will shut down.
func childrenOfKeepers(members []int) (pids []int) {
	for _, keeper := range members {
		if envValues(keeper, KeeperVariable) != nil {
			isKeeper := func(pid int) bool { return pid == keeper }
			pids = append(pids, slices.DeleteFunc(Family{Root: keeper}.Members(), isKeeper)...)
		}
	}
	return pids
}
