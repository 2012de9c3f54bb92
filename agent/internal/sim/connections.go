package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/node/supervise"
	"terraform-provider-rh/internal/api"
)

// Each machine has few ports, so that they are soon used again. A node that looks finds another program on the first.
const (
	firstPort = 20000
	lastPort  = firstPort + 7
)

// xToY is the connection that a waveform may have: x dials every replica of y.
var xToY = map[string]api.Connection{"data": {From: "x.out", To: "y.in"}}

// sockets is what a process's variables tell it to listen on, if anything, and to dial.
type sockets struct {
	listens string
	dials   []string
	// feeds is the address of its external port, and taps that of the one which it dials in another waveform.
	feeds, taps string
}

func socketsOf(r supervise.Record) (s sockets) {
	for name, address := range api.Sorted(r.Flattened().Env) {
		switch {
		case name == "RH_PORT_IN":
			s.listens = address
		case name == "RH_PORT_FEED":
			s.feeds = address
		case name == "RH_PORT_TAP":
			s.taps = address
		case strings.HasPrefix(name, "RH_PORT_OUT"):
			s.dials = append(s.dials, address)
		}
	}
	return s
}

// checkPorts is the part of a fetch that looks for other programs on the ports.
func checkPorts(r supervise.Record) supervise.Done {
	if r.Goal == model.GoalFetch && slices.Contains(r.NewPorts, firstPort) {
		return supervise.Done{Outcome: supervise.Error, Cause: "found another program on its ports", TakenPorts: []int{firstPort}}
	}
	return supervise.Done{}
}

// takePort checks that p can listen, and adds it to the users of the machine's ports.
func (j *judge) takePort(p *process, users map[unit]*process) {
	address := cmp.Or(p.listens, p.feeds) // No process has both.
	if address == "" {
		return
	}
	_, text, _ := strings.Cut(address, ":")
	port, err := strconv.ParseInt(text, 10, 64)
	j.w.must(err)
	u := unit{"port", port}
	if port < firstPort || port > lastPort || users[u] != nil {
		j.w.fail("%s listens on %s, which is out of range or used by %v", p, address, users[u])
	}
	users[u] = p
}

// misdirected describes a process of a waveform that does not have the address of a peer, or is empty.
// It looks only at those for which counts is true, and at no one-shot job, which is not restarted for a new address.
func (w *world) misdirected(waveform string, counts func(*process) bool) string {
	peers := slices.DeleteFunc(w.owned(), func(p *process) bool { return p.owner.waveform != waveform || p.owner.oneShot || !counts(p) })
	for _, dialer := range peers {
		for _, listener := range peers {
			// Where both ends have per_node, each replica dials only the one on its own node.
			apart := dialer.isPerNode() && listener.isPerNode() && dialer.machine != listener.machine
			if dialer.dials == nil || listener.listens == "" || apart {
				continue
			}
			host, _, _ := strings.Cut(listener.listens, ":")
			reachable := host == listener.machine.name || host == "127.0.0.1" && dialer.machine == listener.machine
			if !reachable || !slices.Contains(dialer.dials, listener.listens) {
				return fmt.Sprintf("%s dials %v, and %s listens on %s", dialer, dialer.dials, listener, listener.listens)
			}
		}
	}
	return ""
}

func (p *process) isPerNode() bool { return strings.HasSuffix(p.owner.part, "["+p.machine.name+"]") }
