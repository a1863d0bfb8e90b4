package function

import (
	"container/list"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"duckflow/nodes/internal/hold"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
	"duckflow/runtime/property"
)

type delayConfig struct {
	Mode         string          `json:"pauseType"`
	Timeout      property.Number `json:"timeout"`
	TimeoutUnits string          `json:"timeoutUnits"`
	RandomFirst  property.Number `json:"randomFirst"`
	RandomLast   property.Number `json:"randomLast"`
	RandomUnits  string          `json:"randomUnits"`
	Rate         property.Number `json:"rate"`
	Per          property.Number `json:"nbRateUnits"`
	PerUnits     string          `json:"rateUnits"`
	Drop         bool            `json:"drop"`
	AllowRate    bool            `json:"allowrate"`
	Outputs      int             `json:"outputs"`
}

// window is the time, in milliseconds, in which Rate messages may pass.
func (c delayConfig) window() float64 {
	if per := c.Per.Float(); per > 0 {
		return per * millisIn(c.PerUnits)
	}
	return millisIn(c.PerUnits)
}

func millisIn(unit string) float64 {
	switch strings.TrimSuffix(unit, "s") {
	case "millisecond":
		return 1
	case "minute":
		return 60_000
	case "hour":
		return 3_600_000
	case "day":
		return 86_400_000
	}
	return 1000
}

func newDelay(h node.Host) (node.Node, error) {
	var config delayConfig
	if err := h.Decode(&config); err != nil {
		return nil, err
	}
	timeout := config.Timeout.Float() * millisIn(config.TimeoutUnits)
	n := &delayNode{host: h, limit: hold.LimitOf(h), showsCount: timeout > 1000}
	switch config.Mode {
	case "delay":
		n.wait = func(*message.Object) float64 { return timeout }
	case "delayv":
		n.wait = func(msg *message.Object) float64 { return numberOr(msg, "delay", timeout) }
		n.showsCount = true
	case "random":
		unit := millisIn(config.RandomUnits)
		first, last := config.RandomFirst.Float()*unit, config.RandomLast.Float()*unit
		n.wait = func(*message.Object) float64 { return first + (last-first)*rand.Float64() }
		n.showsCount = timeout >= 1000
	case "rate":
		if config.Drop {
			return &rateDropper{pace: newPace(h, config)}, nil
		}
		return newRateQueue(h, config), nil
	case "queue", "timed":
		return newTopicQueue(h, config), nil
	case "burst":
		return &burstLimiter{pace: newPace(h, config), size: config.Rate.Float(), window: hold.Millis(config.window())}, nil
	default:
		return nil, fmt.Errorf("the delay mode %q is unknown", config.Mode)
	}
	return n, nil
}

// numberOr returns the number that msg[key] starts with, if it has one.
func numberOr(msg *message.Object, key string, fallback float64) float64 {
	if v := message.Get(msg, key); !message.IsUndefined(v) {
		if f := message.ParseFloat(v); !math.IsNaN(f) {
			return f
		}
	}
	return fallback
}

// flushCount is how many of the held messages msg.flush releases.
func flushCount(msg *message.Object, held int) int {
	count, isNumber := message.AsNumber(message.Get(msg, "flush"))
	switch {
	case !isNumber || count >= float64(held):
		return held
	case count >= 1:
		return int(count)
	}
	return 0
}

func countStatus(shape string, count int) node.Status {
	return node.Status{Fill: "blue", Shape: shape, Text: strconv.Itoa(count)}
}

// delayNode holds each message for a time of its own.
type delayNode struct {
	host       node.Host
	limit      hold.Limit
	wait       func(*message.Object) float64
	showsCount bool
	held       list.List // of delayed, as they arrived
}

type delayed struct {
	msg   *message.Object
	timer node.Timer
}

func (n *delayNode) Receive(msg *message.Object) error {
	flush, reset := message.HasOwn(msg, "flush"), message.HasOwn(msg, "reset")
	if flush && len(message.Keys(msg)) == 2 {
		n.host.Done(msg, nil)
	} else if err := n.limit.Admit(n.held.Len(), msg); err != nil && !flush && !reset {
		return err
	} else {
		n.keep(msg)
	}
	switch {
	case reset:
		n.discard()
		n.host.Status(countStatus("ring", 0))
	case flush:
		for range flushCount(msg, n.held.Len()) {
			n.release(n.held.Front())
		}
		n.host.Status(countStatus("dot", n.held.Len()))
		return nil
	default:
		n.showCount()
	}
	return node.ErrLater
}

func (n *delayNode) keep(msg *message.Object) {
	wait := hold.Millis(n.wait(msg))
	d := &delayed{msg: msg}
	place := n.held.PushBack(d)
	d.timer = n.host.After(wait, func() {
		n.release(place)
		n.showCount()
	})
}

func (n *delayNode) take(place *list.Element) *message.Object {
	d := n.held.Remove(place).(*delayed)
	d.timer.Stop()
	return d.msg
}

func (n *delayNode) release(place *list.Element) {
	msg := n.take(place)
	n.host.Send(msg)
	n.host.Done(msg, nil)
}

func (n *delayNode) discard() {
	for n.held.Len() > 0 {
		n.host.Done(n.take(n.held.Front()), nil)
	}
}

func (n *delayNode) showCount() {
	if n.showsCount {
		n.host.Status(countStatus("dot", n.held.Len()))
	}
}

func (n *delayNode) Close(bool) {
	n.discard()
	n.host.Status(node.Status{})
}
