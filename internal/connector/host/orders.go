package host

import "crux/internal/runner/spool"

// handleOrders reads and carries out the runner's new orders.
func (h *host) handleOrders() {
	if h.dir == nil {
		return
	}
	var orders []Order
	file := spool.File{Dir: h.dir, Name: ordersFile}
	orders, h.ordersOffset = readJSON[Order](file, h.ordersOffset)
	for _, order := range orders {
		h.handleOrder(order)
	}
	if len(orders) > 0 {
		_ = file.Drop(h.ordersOffset) // if this fails, they are dropped with the next orders
	}
}

// handleOrder ignores an order that is repeated or out of date.
func (h *host) handleOrder(order Order) {
	switch {
	case order.Deliver != nil && order.Deliver.Key != h.lastDeliveryKey:
		h.lastDeliveryKey = order.Deliver.Key
		started := h.canAccept(*order.Deliver) && h.startTurn(*order.Deliver)
		if !started {
			h.report(Entry{Refused: order.Deliver.Key})
		}
	case order.Interrupt == h.turnCount && h.turn != nil:
		h.turn.cancel()
	case order.Answer != nil && len(h.questions) > 0 && h.questions[0].number == order.Answer.Question:
		h.answerQuestion(order.Answer.Approve)
		h.report(Entry{Answered: order.Answer})
	}
}

// canAccept reports whether a message may start a turn now. A person's prompts and draft come first.
func (h *host) canAccept(delivery Delivery) bool {
	personIsActive := len(h.queued) > 0 || h.console.Draft() != ""
	return delivery.Text != "" && delivery.After == h.turnCount && h.isFree() && !personIsActive
}
