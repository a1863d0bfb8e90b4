package host

import (
	"cmp"
	"encoding/json"
)

// keepCredentials follows a package's RED.nodes.addCredentials. It stores them off the loop, in order.
func (h *Host) keepCredentials(id, text string) {
	var fields map[string]any
	if json.Unmarshal([]byte(text), &fields) != nil {
		return
	}
	for _, p := range h.byKey {
		if info := p.node.Info(); cmp.Or(info.Alias, info.ID) == id {
			p.spec.Credentials = fields // for the next child
		}
	}
	earlier, saved := h.saved, make(chan struct{})
	h.saved = saved
	h.running.Go(func() {
		defer close(saved)
		if earlier != nil {
			<-earlier
		}
		if err := h.SaveCredentials(id, fields); err != nil {
			h.Log.Error("the credentials that a package obtained could not be saved", "id", id, "error", err)
		}
	})
}
