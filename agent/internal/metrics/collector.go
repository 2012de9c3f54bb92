package metrics

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// patience keeps a silent node from using up Prometheus's default timeout of 10 s.
const patience = 4 * time.Second

const bytesPerMB = 1 << 20

var (
	domainHealthy = gauge("rh_domain_healthy", "1 unless the domain cannot write to its store.")
	domainProblem = gauge("rh_domain_problem", "1 while rh-agent status reports a problem of the domain itself.")
)

type collector struct {
	source    Source
	withFlows bool
}

// Describe sends nothing, which client_golang allows a collector of changing series.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	s, status := scrape(out), c.source.Status(ctx)
	// Flows take a second to measure, in which the rest is collected.
	var measuring sync.WaitGroup
	defer measuring.Wait()
	if c.withFlows {
		measuring.Go(func() {
			flows, _ := c.source.Flows(ctx, "") // Only a waveform's name can be refused.
			for _, flow := range flows {
				s.flow(flow)
			}
		})
	}
	s.add(domainHealthy, oneIf(c.source.Healthy()))
	s.add(domainProblem, oneIf(status.Problem != ""))
	s.storage(domainStorage, status.Storage, string(status.Storage.Kind))
	for _, node := range status.Nodes {
		s.node(node)
	}
	for _, waveform := range status.Waveforms {
		s.waveform(waveform)
	}
	// This waits for silent nodes only for a part of the patience, which leaves the rest to the vitals.
	for _, channel := range c.source.Channels(ctx) {
		s.channel(channel)
	}
	for _, component := range c.source.Vitals(ctx) {
		s.component(component)
	}
	for _, radio := range status.Radios {
		s.radio(radio)
	}
	for _, filer := range status.Filers {
		s.filer(filer)
	}
	for _, license := range status.Licenses {
		s.license(license)
	}
}

type family struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func gauge(name, help string, labels ...string) family {
	return family{prometheus.NewDesc(name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) family {
	return family{prometheus.NewDesc(name, help, labels, nil), prometheus.CounterValue}
}

type scrape chan<- prometheus.Metric

func (s scrape) add(f family, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(f.desc, f.kind, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(f.desc, err)
	}
	s <- metric
}

// oneOf adds a series for each state, so that an alert sees a 0 and not a gap.
func oneOf[State ~string](s scrape, f family, name string, current State, states ...State) {
	for _, state := range states {
		s.add(f, oneIf(state == current), name, string(state))
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
