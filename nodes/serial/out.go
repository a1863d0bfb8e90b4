package serial

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"duckflow/nodes/link"
	"duckflow/runtime/message"
	"duckflow/runtime/node"
)

// maxQueued bounds the writes, and the requests, that wait for one port.
const maxQueued = 100_000

// out is the serial out node.
type out struct{ *user }

// job is a command that waits for the port.
type job struct {
	command
	owner *user
	// done is called once.
	done func(error)
}

func newOut(h node.Host) (node.Node, error) {
	u, err := newUser(h)
	return out{u}, err
}

func (n out) Receive(msg *message.Object) error {
	c, err := n.port.commandFor(msg)
	if err != nil {
		return err
	}
	return n.perform(c, msg)
}

// commandFor returns what msg asks for, if the port can take it.
func (p *port) commandFor(msg *message.Object) (c command, err error) {
	if message.HasOwn(msg, "baudrate") {
		var ok bool
		if c.baud, ok = link.Whole(message.Get(msg, "baudrate"), 1, math.MaxInt32); !ok {
			return c, errors.New("Baudrate is invalid")
		}
	}
	if payload := message.Get(msg, "payload"); !message.IsUndefined(payload) {
		c.data, err = link.Wire(payload)
		c.data += p.settings.Suffix
	}
	switch {
	case p.device == nil && !p.firstTry:
		return c, errNotOpen
	case len(p.jobs)+len(p.requests) >= maxQueued:
		return c, fmt.Errorf("%d messages already wait for the serial port", maxQueued)
	}
	return c, err
}

// perform runs c and then completes msg.
func (u *user) perform(c command, msg *message.Object) error {
	work := u.host.Begin()
	u.port.queue(&job{c, u, func(err error) { work.End(func() { u.host.Done(msg, err) }) }})
	return node.ErrLater
}

func (p *port) queue(j *job) {
	p.jobs = append(p.jobs, j)
	p.work()
}

// work runs the jobs that have gathered, on a goroutine of their own.
func (p *port) work() {
	if p.device == nil || p.running != nil || len(p.jobs) == 0 {
		return
	}
	d, batch := p.device, p.jobs
	p.running, p.jobs = batch, nil
	go func() {
		outcomes := make([]error, len(batch))
		for i, j := range batch {
			outcomes[i] = d.run(j.command)
		}
		p.host.Post(func() {
			for i, j := range batch {
				j.end(outcomes[i])
			}
			if p.device == d {
				p.running = nil
				p.work()
			}
		})
	}()
}

func (j *job) end(err error) {
	if done := j.done; done != nil {
		j.done = nil
		done(err)
	}
}

// cancel fails the jobs and requests of the nodes that pick chooses.
func (p *port) cancel(pick func(*user) bool, err error) {
	requests, jobs := p.requests, slices.Concat(p.running, p.jobs)
	p.requests = slices.DeleteFunc(slices.Clone(requests), func(r *request) bool { return pick(r.owner) })
	p.jobs = slices.DeleteFunc(p.jobs, func(j *job) bool { return pick(j.owner) })
	for _, r := range requests {
		if pick(r.owner) {
			r.fail(err)
		}
	}
	for _, j := range jobs {
		if pick(j.owner) {
			j.end(err)
		}
	}
	p.askNext()
}
