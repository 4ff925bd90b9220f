package pane

import (
	"time"

	"crux/internal/connector/host"
	"crux/internal/runner/rules"
)

// stepConnector takes one step for a connector's host.
func (r *Runner) stepConnector(m *rules.ConnectorMachine) (again bool, err error) {
	r.readSpool(false)
	order := m.Step(r.clock.now(), time.Now())
	if m.HasIgnoredStop() {
		r.restartAfterFault("crux, as its turn did not stop")
		return true, nil
	}
	if order == nil {
		return false, nil
	}
	// After a crash of the machine, only a synced record shows that a message may have been
	// delivered. Other orders go out even if the journal fails.
	isDelivery := order.Deliver != nil
	err = r.flush(isDelivery)
	if err == nil || !isDelivery {
		err = host.SendOrder(r.dir, m.HostPID(), *order)
	}
	if err != nil {
		m.HandleOrderError()
	}
	return true, err
}
