package vmtest

import (
	"fmt"
	"math"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/chart"
)

const (
	batchJobs, readsPerJob = 100, 80
	// The server's threads can then do 40 reads a second, so each job that runs adds 25 ms.
	diskReadDelay = 100 * time.Millisecond
	// plotPort is the serial port whose output make vm-test writes to $PLOT.
	plotPort = "/dev/ttyS3"
)

// batch is what was seen while the jobs ran under one policy. The slices have one entry for each look.
type batch struct {
	name, colour string
	// readMS is the time of a read of the test's own, and measuredMS the latency that the domain had then.
	seconds, readMS, measuredMS, running []float64
}

func TestFilerUnderAHundredJobs(t *testing.T) {
	unthrottled := nfsFiler(api.SourceNFSStats)
	unthrottled.Name, unthrottled.Enabled = "unthrottled", new(false)
	filers, colours := []api.FilerSpec{unthrottled, nfsFiler(api.SourceProbe), nfsFiler(api.SourceNFSStats)}, []string{"#555555", "#e69f00", "#0072b2"}
	limits := unthrottled.LatencyLimits()
	var batches []batch
	for i, filer := range filers {
		t.Run(filer.Name, func(t *testing.T) {
			b := newGuest(t, "v2").runBatch(filer)
			b.name, b.colour = filer.Name, colours[i]
			batches = append(batches, b)

			reads := middleHalf(b.readMS)
			above := len(slices.DeleteFunc(slices.Clone(reads), func(ms float64) bool { return ms <= limits.L3 }))
			t.Logf("| %s | %.0f ms | %.0f ms | %d of %d | %.0f | %.0f s |", b.name,
				median(middleHalf(b.measuredMS)), median(reads), above, len(reads), median(middleHalf(b.running)), slices.Max(b.seconds))
			for _, latency := range []float64{median(reads), median(middleHalf(b.measuredMS))} {
				if filer.Throttles() {
					assert.InEpsilon(t, limits.Target(), latency, 0.2)
				} else {
					assert.Greater(t, latency, 2*limits.L3)
				}
			}
		})
	}
	if len(batches) == len(filers) {
		g := bareGuest(t)
		g.sh("stty -F %s -opost", plotPort)
		g.write(plotPort, plot(batches, limits))
	}
}

// runBatch runs the jobs to their end. Each reads blocks of its own, so that none is in the server's cache.
func (g *guest) runBatch(filer api.FilerSpec) (b batch) {
	// A session of NFS 4.1 would itself hold back all but some 30 requests.
	g.startNFS("3").slowDiskReads(diskReadDelay)
	filer.MinJobs = new(int64(10))
	g.putFiler(filer)
	data, err := os.OpenFile(nfsMount+"/data", os.O_RDONLY|syscall.O_DIRECT, 0)
	require.NoError(g, err)
	defer data.Close()

	job := jobOn(filer.Name, fmt.Sprintf("%s count=%d skip=`expr $RH_REPLICA_INDEX '*' %[2]d`", readData, readsPerJob))
	job.Replicas = new(int64(batchJobs))
	applied := make(chan error, 1)
	go func() { applied <- g.tryRun(waveform("batch", job)) }()

	began, block := time.Now(), make([]byte, blockSize)
	for ticks := time.Tick(3 * time.Second); ; <-ticks {
		require.Less(g, time.Since(began), 2*patience)
		start := time.Now()
		_, err := data.ReadAt(block, int64(batchJobs*readsPerJob+len(b.seconds))*blockSize)
		require.NoError(g, err)
		b.readMS = append(b.readMS, time.Since(start).Seconds()*1000)
		status := g.filerStatus(g, filer.Name)
		b.seconds = append(b.seconds, start.Sub(began).Seconds())
		b.measuredMS = append(b.measuredMS, api.Value(status.LatencyMS, 0))
		b.running = append(b.running, float64(status.Running))
		if len(applied) > 0 && status.Running+status.Queued == 0 {
			break
		}
	}
	require.NoError(g, <-applied)
	assert.GreaterOrEqual(g, nfsRequests(g)["READ"], uint64(batchJobs*readsPerJob), "every job must have done its reads")
	return b
}

// middleHalf leaves out the ramp at the start, and the end, when the queue is empty.
func middleHalf(values []float64) []float64 { return values[len(values)/4 : len(values)*3/4] }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func plot(batches []batch, limits api.LatencyLimits) string {
	longest := 0.0
	for _, b := range batches {
		longest = max(longest, slices.Max(b.seconds))
	}
	x := chart.Axis{Scale: func(seconds float64) float64 { return seconds / longest }}
	for seconds := 0.0; seconds <= longest; seconds += 60 {
		x.Ticks = append(x.Ticks, chart.Tick{Value: seconds, Label: fmt.Sprint(seconds, " s")})
	}
	latency := chart.Axis{
		Scale: func(ms float64) float64 { return min(1, math.Log(max(ms, 80)/80)/math.Log(50)) },
		Ticks: chart.Numbers(2500),
	}
	for i, limit := range []float64{limits.L1, limits.L2, limits.L3} {
		latency.Ticks = append(latency.Ticks, chart.Tick{Value: limit, Label: fmt.Sprintf("L%d %g", i+1, limit)})
	}
	jobs := chart.Axis{Scale: func(jobs float64) float64 { return jobs / 110 }, Ticks: chart.Numbers(0, 20, 100)}
	panel := func(title string, y chart.Axis, series func(batch) []float64) chart.Panel {
		p := chart.Panel{Title: title, X: x, Y: y}
		for _, b := range batches {
			p.Lines = append(p.Lines, chart.Line{Name: b.name, Colour: b.colour, X: b.seconds, Y: series(b)})
		}
		return p
	}
	panels := []chart.Panel{
		panel("A bystander's read, in ms (log scale)", latency, func(b batch) []float64 { return b.readMS }),
		panel("Running jobs", jobs, func(b batch) []float64 { return b.running }),
		panel("The latency that the domain measured, in ms (log scale)", latency, func(b batch) []float64 { return b.measuredMS }),
	}
	return chart.Draw(panels, panels[0].Lines)
}
