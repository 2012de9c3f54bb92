package api

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Defaults and limits of a health check.
const (
	DefaultHealthInterval = 5 * time.Second
	DefaultHealthFailures = 3
	DefaultStartTimeout   = time.Minute
	// A check's timeout defaults to its interval, kept between these two.
	LeastDefaultHealthTimeout = 2 * time.Second
	MostDefaultHealthTimeout  = 30 * time.Second

	leastHealthInterval = 100 * time.Millisecond
	maxHealthFailures   = 1_000
)

// DefaultJobRestarts is the max_restarts of a queued job, which holds a slot that others wait for.
const DefaultJobRestarts = 5

// maxRestarts bounds max_restarts.
const maxRestarts = 1_000_000

// HealthCheck says how a node tells that a component is ready, and that it still works.
// At most one of the first five is set.
type HealthCheck struct {
	Command []string `json:"command,omitzero"`
	// TCP is a port's number, or its name in a connection.
	TCP    *string `json:"tcp,omitempty"`
	HTTP   *string `json:"http,omitempty"`
	Notify *bool   `json:"notify,omitempty"`
	// Flow names a port on which data must move while the component has input.
	Flow *string `json:"flow,omitempty"`
	// Call is for a REDHAWK component, which is called unless this is false.
	Call *bool `json:"call,omitempty"`

	Interval     *string `json:"interval,omitempty"`
	Timeout      *string `json:"timeout,omitempty"`
	Failures     *int64  `json:"failures,omitempty"`
	StartTimeout *string `json:"start_timeout,omitempty"`
}

// Notifies reports whether the component is launched with a socket for sd_notify.
func (c Component) Notifies() bool { return c.Health != nil && Value(c.Health.Notify, false) }

// Port returns the number in TCP. If that is a name, it returns the variable with the port's address.
func (h HealthCheck) Port() (number int, variable string) {
	port := Value(h.TCP, "")
	if identifierPattern.MatchString(port) {
		return 0, variableName(portPrefix, port)
	}
	number, _ = strconv.Atoi(port)
	return number, ""
}

// kinds names the attributes that are set, of those that exclude each other.
func (h HealthCheck) kinds() (kinds []string) {
	for kind, set := range Sorted(map[string]bool{"command": h.Command != nil, "tcp": h.TCP != nil, "http": h.HTTP != nil, "notify": Value(h.Notify, false), "flow": h.Flow != nil}) {
		if set {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func (s WaveformSpec) checkHealth(c *checker, name string) {
	component, at := s.Components[name], Path{"components", name, "health"}
	h := component.Health
	if h == nil {
		return
	}
	switch kinds := h.kinds(); {
	case len(kinds) > 1:
		c.fail(at, "set only one of command, tcp, http, flow and notify; this has %s", strings.Join(kinds, " and "))
	case h.Call != nil && !component.SpeaksCORBA():
		c.fail(at.To("call"), "only a REDHAWK component that registers can be called")
	case component.Notifies() && component.SpeaksCORBA():
		c.fail(at.To("notify"), "a REDHAWK component registers and is called, and does not notify")
	case component.Notifies() && h.Timeout != nil:
		c.fail(at.To("timeout"), "timeout can have no effect: with notify, the interval is how long the watchdog waits")
	case len(kinds) == 0 && !component.SpeaksCORBA() && !c.unknown.Touch(at):
		c.fail(at, "set one of command, tcp, http, flow and notify = true, or leave health out")
	}
	c.optionalCommand(at.To("command"), h.Command)
	if h.TCP != nil {
		s.checkHealthPort(c, name, *h)
	}
	if h.Flow != nil {
		s.checkFlowPort(c, name, *h.Flow)
	}
	if h.HTTP != nil {
		c.healthURL(at.To("http"), *h.HTTP)
	}
	c.duration(at.To("interval"), h.Interval)
	if interval := DurationOr(h.Interval, DefaultHealthInterval); interval > 0 && interval < leastHealthInterval {
		c.fail(at.To("interval"), "the shortest interval is %s; until a component is ready, it is checked more often in any case", leastHealthInterval)
	}
	c.duration(at.To("timeout"), h.Timeout)
	c.duration(at.To("start_timeout"), h.StartTimeout)
	c.count(at.To("failures"), h.Failures, 1, maxHealthFailures)
}

func (s WaveformSpec) checkHealthPort(c *checker, name string, h HealthCheck) {
	at := Path{"components", name, "health", "tcp"}
	number, variable := h.Port()
	if variable == "" {
		if number < 1 || number > 65535 {
			c.fail(at, `%.80q is neither a port's number from 1 to 65535, nor its name in a connection, such as "in" for "%s.in"`, *h.TCP, name)
		}
		return
	}
	end, listens, dials, udp := name+"."+*h.TCP, false, false, false
	for _, connection := range s.PlainConnections() {
		listening, dialing := connection.ports()
		udp = udp || listening == end && Value(connection.Protocol, "") == ProtocolUDP
		listens, dials = listens || listening == end, dials || dialing == end
	}
	switch {
	case c.unknown.Touch(Path{"connections"}) || c.unknown.Touch(Path{"external_ports"}):
	case dials:
		c.fail(at, "%s dials its peer, and only a port that listens can be checked", end)
	case !listens || udp:
		c.fail(at, "%s is the end of no TCP connection; name a port that is, or give a number", end)
	}
}

// checkFlowPort requires a port that is connected or offered, as nothing can be seen to move on any other.
func (s WaveformSpec) checkFlowPort(c *checker, name, port string) {
	var ends []End
	for _, connection := range s.PlainConnections() {
		ends = append(ends, parseEnd(connection.From), parseEnd(connection.To))
	}
	for _, link := range s.Links() {
		ends = append(ends, link.Uses, link.Provides)
	}
	ends = slices.AppendSeq(ends, maps.Values(Value(s.Assembly, Assembly{}).Ports))
	var ports []string
	for _, end := range ends {
		if end.Component == name && end.Port != "" {
			ports = append(ports, end.Port)
		}
	}
	slices.Sort(ports)
	unknown := c.unknown.Touch(Path{"connections"}) || c.unknown.Touch(Path{"external_ports"})
	// A device's connections belong to the waveforms that use it.
	if !slices.Contains(ports, port) && !unknown && s.Kind() != KindDevice {
		c.fail(Path{"components", name, "health", "flow"}, "%.80q is not among the ports of %s that are in a connection or external, which are %.80q", port, name, slices.Compact(ports))
	}
}

// healthURL does not quote the URL, which may hold a password.
func (c *checker) healthURL(path Path, text string) {
	c.argument(path, text)
	var sample strings.Builder
	for literal, variable := range pieces(text) {
		if variable != "" && sample.Len()+len(literal) == 0 {
			return // The scheme is in a variable.
		}
		sample.WriteString(literal)
		if variable != "" {
			sample.WriteString("1") // This will do for a host, a port or a path.
		}
	}
	parsed, err := url.Parse(sample.String())
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		c.fail(path, `this is not an http or https URL, such as "http://127.0.0.1:8080/healthz" or "http://$(RH_PORT_IN)/healthz"`)
	}
}

// checkVariables refuses a check that names a variable which the component will not be given.
func (h HealthCheck) checkVariables(c *checker, component string, given map[string]string) {
	at, texts := Path{"components", component, "health", "command"}, h.Command
	if h.HTTP != nil {
		at, texts = Path{"components", component, "health", "http"}, []string{*h.HTTP}
	}
	for _, text := range texts {
		if !c.references(at, component, text, given) {
			return
		}
	}
	bytes, _ := MeasureCommand(component, texts, func(variable string) int { return len(given[variable]) })
	c.atMost(at, int(bytes), MaxExecStringBytes, "bytes in the check once its variables are expanded")
}
