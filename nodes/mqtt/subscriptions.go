package mqtt

import (
	"hash/crc32"
	"slices"
	"strings"

	v5 "github.com/eclipse/paho.golang/packets"

	"duckflow/nodes/mqtt/client"
)

const (
	maxSubscriptionID = 1<<28 - 1
	rememberedTopics  = 4096
)

// subscription is one node's interest in a filter.
type subscription struct {
	node     *in
	options  v5.SubOptions
	datatype string
}

// filter is one subscription at the broker, which several nodes may share.
type filter struct {
	text, pattern string
	id            int
	subscriptions []*subscription
}

// request takes the newest options and the highest QoS.
func (f *filter) request() client.Subscription {
	request := client.Subscription{ID: f.id, SubOptions: f.subscriptions[len(f.subscriptions)-1].options}
	for _, s := range f.subscriptions {
		request.QoS = max(request.QoS, s.options.QoS)
	}
	// A broker hangs up on a shared subscription that asks for this.
	request.NoLocal = request.NoLocal && f.text == f.pattern
	return request
}

type filters struct {
	all     []*filter
	byTopic map[string][]*filter
	// stale are filters that a persistent session may still hold and should not.
	stale []string
}

func (fs *filters) find(text string) int {
	return slices.IndexFunc(fs.all, func(f *filter) bool { return f.text == text })
}

// matching returns the filters that a message is for.
func (fs *filters) matching(m *client.Incoming) []*filter {
	matched, known := fs.byTopic[m.Topic]
	if !known {
		for _, f := range fs.all {
			if matches(f.pattern, m.Topic) {
				matched = append(matched, f)
			}
		}
		if fs.byTopic == nil || len(fs.byTopic) == rememberedTopics {
			fs.byTopic = map[string][]*filter{}
		}
		fs.byTopic[strings.Clone(m.Topic)] = matched
	}
	if len(matched) > 1 {
		id := m.SubscriptionID()
		if i := slices.IndexFunc(matched, func(f *filter) bool { return f.id == id }); i >= 0 {
			return matched[i : i+1]
		}
	}
	return matched
}

// subscribe adds s, in place of any that its node has to the same filter.
func (b *broker) subscribe(s *subscription) {
	fs, text := &b.filters, s.options.Topic
	i := fs.find(text)
	if i < 0 {
		// The id follows from the text, because a session keeps ids across restarts.
		id := int(crc32.ChecksumIEEE([]byte(text))%maxSubscriptionID) + 1
		i, fs.byTopic = len(fs.all), nil
		fs.all = append(fs.all, &filter{text: text, pattern: withoutShare(text), id: id})
	}
	f := fs.all[i]
	f.subscriptions = append(slices.DeleteFunc(f.subscriptions, func(old *subscription) bool {
		return old.node.id == s.node.id
	}), s)
	if b.conn != nil {
		b.report(b.conn.Subscribe(f.request()))
	}
}

// unsubscribe ends n's subscription to a filter. If no other node has one, the
// broker is told, unless the session is to keep it.
func (b *broker) unsubscribe(n *in, text string, keep bool) {
	fs := &b.filters
	if i := fs.find(text); i >= 0 {
		f := fs.all[i]
		f.subscriptions = slices.DeleteFunc(f.subscriptions, func(s *subscription) bool { return s.node == n })
		if len(f.subscriptions) > 0 {
			return
		}
		fs.all, fs.byTopic = slices.Delete(fs.all, i, i+1), nil
	}
	switch {
	case keep:
	case b.conn != nil:
		b.report(b.conn.Unsubscribe(text))
	case !b.options.Clean && !slices.Contains(fs.stale, text):
		fs.stale = append(fs.stale, text)
	}
}

func (b *broker) resubscribe() {
	fs := &b.filters
	for _, text := range fs.stale {
		if fs.find(text) < 0 {
			b.report(b.conn.Unsubscribe(text))
		}
	}
	fs.stale = nil
	for _, f := range fs.all {
		b.report(b.conn.Subscribe(f.request()))
	}
}
