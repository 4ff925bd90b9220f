package proc

import "slices"

// KeeperVariable is set for a process that, when asked to end, ends what it
// started in good order. It must not pass the variable on. A browser needs a
// keeper: signalled together with its helpers, it loses its latest cookies.
const KeeperVariable = "CRUX_KEEPER"

// childrenOfKeepers lists the processes that a keeper among the members will see to.
func childrenOfKeepers(members []int) (pids []int) {
	for _, keeper := range members {
		if envValues(keeper, KeeperVariable) != nil {
			pids = append(pids, slices.DeleteFunc(Family{Root: keeper}.Members(), func(pid int) bool { return pid == keeper })...)
		}
	}
	return pids
}
