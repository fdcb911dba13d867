//go:build integration

package e2e

import (
	"net"
	"sync/atomic"
	"time"
)

// valve is a TCP proxy that a test can close.
type valve struct {
	address string
	state   atomic.Int32
}

const (
	passing = iota
	// silent holds all that is sent, as a partition does.
	silent
	refusing
	slow
)

func (v *valve) set(state int32) { v.state.Store(state) }

func newValve(w *world, to string) *valve {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	v := &valve{address: listener.Addr().String()}
	w.Cleanup(func() { v.set(refusing); listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if v.state.Load() == refusing {
				near.Close()
			} else if far, err := net.Dial("tcp", to); err != nil {
				near.Close()
			} else {
				go v.pump(near, far)
				go v.pump(far, near)
			}
		}
	}()
	return v
}

func (v *valve) pump(to, from net.Conn) {
	defer to.Close()
	defer from.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		for v.state.Load() == silent {
			time.Sleep(20 * time.Millisecond)
		}
		if v.state.Load() == slow {
			time.Sleep(time.Second)
		}
		if err != nil || v.state.Load() == refusing {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
