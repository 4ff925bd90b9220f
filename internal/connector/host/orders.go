package host

import "crux/internal/runner/spool"

// handleOrders carries out the runner's new orders.
func (h *host) handleOrders() {
	if h.dir == nil {
		return
	}
	var orders []Order
	file := spool.File{Dir: h.dir, Name: ordersFile}
	orders, h.ordersOffset = readJSON[Order](file, h.ordersOffset)
	for _, order := range orders {
		switch delivery, answer := order.Deliver, order.Answer; {
		case delivery != nil && delivery.Key != h.lastDeliveryKey:
			h.lastDeliveryKey = delivery.Key
			if delivery.Text == "" || delivery.After != h.turnCount ||
				!h.isFree() || len(h.queued) > 0 || h.console.Draft() != "" || !h.startTurn(*delivery) {
				h.report(Entry{Refused: delivery.Key})
			}
		case order.Interrupt == h.turnCount && h.turn != nil:
			h.turn.cancel()
		case answer != nil && len(h.questions) > 0 && h.questions[0].number == answer.Question:
			h.answerQuestion(answer.Approve)
			h.report(Entry{Answered: answer})
		}
	}
	if len(orders) > 0 {
		_ = file.Drop(h.ordersOffset) // or else with the next
	}
}
