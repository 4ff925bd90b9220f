package hub

import (
	"context"

	"crux/internal/link"
)

func (p *Peer) sendScripts(context.Context, *link.Link) error { return nil }

func (h *Hub) watchScripts(context.Context) {}
