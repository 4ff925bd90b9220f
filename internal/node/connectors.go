package node

import "crux/internal/link"

func (n *node) serveConnectors(*link.Link) {}
