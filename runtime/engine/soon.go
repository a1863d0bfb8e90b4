package engine

func (n *instance) Soon(f func()) {
	n.soon = append(n.soon, f)
	n.engine.enqueue(n, nil)
}

func (n *instance) runSoon() {
	f := n.soon[0]
	if n.soon[0] = nil; len(n.soon) == 1 {
		n.soon = n.soon[:0]
	} else {
		n.soon = n.soon[1:]
	}
	if !n.closed {
		n.guard(f)
	}
}

func (n *instance) Watched() bool { return len(n.completions) > 0 }
