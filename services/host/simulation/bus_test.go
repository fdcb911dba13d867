package simulation

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/r1/r1/libs/journal/bus"
)

// The simulated bus keeps the real one's promises, and no more: an append that was acknowledged stays, and
// one that names the wrong last record is refused. Any other message may be late, repeated or lost.

func (p *process) records(log string) (all []bus.Record) {
	p.locked(func() { all = p.logs[log] })
	return all
}

func (p *process) Read(_ context.Context, log string, after uint64, visit func(bus.Record) error) error {
	err := p.reach(bus.ErrUnreachable, "read", log)
	for _, r := range p.records(log) {
		if r.Position > after && err == nil {
			err = visit(r)
		}
	}
	return err
}

func (p *process) Last(_ context.Context, log string) (r bus.Record, found bool, err error) {
	if all := p.records(log); len(all) > 0 {
		r, found = all[len(all)-1], true
	}
	return r, found, p.reach(bus.ErrUnreachable, "last", log)
}

func (p *process) At(_ context.Context, position uint64) (bus.Record, bool, error) {
	return p.records("")[position-1], true, p.reach(bus.ErrUnreachable, "at")
}

func (p *process) Extent(context.Context) (bus.Extent, error) {
	n := uint64(len(p.records("")))
	return bus.Extent{Last: n, Records: n}, p.reach(bus.ErrUnreachable, "extent")
}

func (p *process) Lengths(context.Context) (map[string]int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	lengths := map[string]int{}
	for log, records := range p.logs {
		if log != "" && !strings.HasPrefix(log, "@") {
			lengths[log] = len(records)
		}
	}
	return lengths, p.reach(bus.ErrUnreachable, "lengths")
}

func (p *process) Follow(ctx context.Context, log string, at func() uint64, visit func(bus.Record) error) error {
	grew := make(chan struct{}, 1)
	p.locked(func() { p.followers[grew] = log })
	defer p.locked(func() { delete(p.followers, grew) })
	for {
		if err := p.Read(ctx, log, at(), visit); err != nil {
			return err
		}
		select {
		case <-grew:
		case <-ctx.Done():
		}
		if err := p.wait(ctx, p.latency("nudge", p.name, log)); err != nil {
			return err
		}
	}
}

func (p *process) Store(_ context.Context, log string, data []byte, last uint64) (bus.Record, error) {
	if p.fault(0.01, "crashed before a write", log) {
		p.crash()
	}
	if err := p.reach(bus.ErrUnreachable, "store", log); err != nil {
		return bus.Record{}, err
	}
	if p.fault(0.03, "written late", log) {
		p.after(p.upTo(10*time.Second, log), func() { _, _ = p.append(log, data, last) })
		return bus.Record{}, context.DeadlineExceeded
	}
	r, err := p.append(log, data, last)
	if p.fault(0.02, "crashed after a write", log) {
		p.crash()
	}
	if p.alive.Err() != nil || p.fault(0.03, "written without a word", log) {
		return bus.Record{}, context.DeadlineExceeded
	}
	return r, err
}

// append keeps the whole stream as the log with no name.
func (w *world) append(log string, data []byte, last uint64) (bus.Record, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if own := w.logs[log]; len(own) > 0 && own[len(own)-1].Position != last {
		return bus.Record{}, &bus.Conflict{Last: own[len(own)-1].Position}
	}
	r := bus.Record{Data: data, Position: uint64(len(w.logs[""]) + 1)}
	w.logs[""], w.logs[log] = append(w.logs[""], r), append(w.logs[log], r)
	for grew, follows := range w.followers {
		if follows == log && len(grew) == 0 {
			grew <- struct{}{}
		}
	}
	return r, nil
}

// ledger is a replica that answers a subject.
type ledger struct {
	*process
	handle func([]byte) bus.Answer
}

func (p *process) Answer(subject string, handle func([]byte) bus.Answer) (func(), error) {
	p.locked(func() { p.ledgers[subject] = append(p.ledgers[subject], ledger{p, handle}) })
	return func() {
		p.locked(func() {
			own := func(l ledger) bool { return l.process == p }
			p.ledgers[subject] = slices.DeleteFunc(slices.Clone(p.ledgers[subject]), own)
		})
	}, nil
}

// Ask is as patient as the real one.
func (p *process) Ask(ctx context.Context, subject string, data []byte) (bus.Answer, error) {
	e := attributes(data)
	for start := time.Now(); time.Since(start) < 45*time.Second; {
		if err := p.wait(ctx, p.upTo(time.Millisecond, "send", p.name, e.Type, e.Subject, e.Work)); err != nil {
			return bus.Answer{}, err
		}
		answers := make(chan bus.Answer, 2)
		if !p.fault(0.05, "dropped", p.name) {
			p.after(p.latency("request", p.name), func() { p.deliver(subject, data, answers) })
		}
		if p.fault(0.1, "repeated", p.name) {
			p.after(p.upTo(time.Minute, "repeat", p.name), func() { p.deliver(subject, data, answers) })
		}
		select {
		case a := <-answers:
			if a.Code != bus.CodeRetry {
				return a, p.wait(context.WithoutCancel(ctx), p.frozenFor())
			}
			_ = sleep(ctx, 250*time.Millisecond) // The next round notices if ctx has ended.
		case <-time.After(3 * time.Second):
		case <-ctx.Done():
			return bus.Answer{}, context.Cause(ctx)
		}
	}
	return bus.Answer{}, bus.ErrUnreachable
}

func attributes(event []byte) (a struct{ ID, Type, Subject, Work string }) {
	_ = json.Unmarshal(event, &a, json.MatchCaseInsensitiveNames(true)) // A request to dispatch has none.
	return a
}

func (w *world) deliver(subject string, data []byte, answers chan<- bus.Answer) {
	var replicas []ledger
	w.locked(func() { replicas = w.ledgers[subject] })
	if len(replicas) == 0 {
		return
	}
	l := replicas[w.dice("replica").IntN(len(replicas))]
	if l.wait(w.life, l.frozenFor()+w.upTo(time.Microsecond, "queue")) != nil {
		return
	}
	a := l.handle(data)
	if l.alive.Err() != nil {
		return
	}
	if a.Error == "" && subject == bus.AppendSubject {
		if id := attributes(data).ID; !bytes.Contains(a.Record.Data, []byte(id)) {
			panic("the ledger acknowledged the event " + id + " with another's record")
		}
		w.locked(func() { w.history.Acknowledged = append(w.history.Acknowledged, a.Record) })
	}
	if !w.fault(0.05, "dropped") && sleep(w.life, w.latency("answer")) == nil {
		answers <- a
	}
}

func (*process) EnsureSharedQueues(context.Context) error           { return nil }
func (*process) Waiting(context.Context, bus.Queue) (uint64, error) { return 0, nil }

func (p *process) Offer(queue bus.Queue, t bus.Ticket) error {
	if p.alive.Err() != nil || p.fault(0.1, "dropped", t) {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fault(0.02, "queue lost") {
		clear(p.tickets)
	}
	if p.tickets[t] == nil {
		p.tickets[t] = new(0)
		p.release(queue, t, p.latency(t))
	}
	return nil
}

func (w *world) release(queue bus.Queue, t bus.Ticket, after time.Duration) {
	w.after(after, func() {
		select {
		case w.queues[queue] <- t:
		case <-w.life.Done():
		}
	})
}

func (p *process) Tickets(queue bus.Queue) func(context.Context) (*bus.Held, error) {
	return func(ctx context.Context) (*bus.Held, error) {
		if err := p.wait(ctx, p.upTo(time.Millisecond, p.name, queue)); err != nil {
			return nil, err
		}
		select {
		case t := <-p.queues[queue]:
			return p.hold(queue, t), nil
		case <-ctx.Done():
			return nil, nil
		}
	}
}

// hold keeps a ticket from the others until its worker has been silent for a lease. Like JetStream, it takes a late
// worker's word too.
func (p *process) hold(queue bus.Queue, t bus.Ticket) *bus.Held {
	p.mu.Lock()
	defer p.mu.Unlock()
	deliveries := p.tickets[t]
	if deliveries == nil {
		return nil
	}
	*deliveries++
	this := *deliveries
	beating, forget := context.WithCancel(p.alive)
	p.running.Go(func() {
		for heard, current := time.Now(), true; current && sleep(p.life, 4*time.Second) == nil; {
			if beating.Err() == nil && p.frozenFor() <= 0 {
				heard = time.Now()
			}
			p.locked(func() { current = p.tickets[t] == deliveries && *deliveries == this })
			if current && (time.Since(heard) >= 20*time.Second || p.fault(0.05, "given to two workers", t)) {
				p.release(queue, t, p.latency(t))
				return
			}
		}
	})
	heard := func() bool { forget(); return p.alive.Err() == nil && !p.fault(0.1, "dropped", t) }
	return &bus.Held{Ticket: t, Forget: forget,
		Done: func() {
			if heard() {
				p.locked(func() { delete(p.tickets, t) })
			}
		},
		Return: func(delay time.Duration) {
			if heard() {
				p.release(queue, t, delay+p.latency(t))
			}
		},
	}
}
