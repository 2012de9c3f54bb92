package logview

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

// step is one answer of the domain, which comes after a delay.
type step struct {
	delay time.Duration
	chunk api.LogChunk
	err   error
}

// chunk is made of pieces such as "3:text", for text written in second 3, and "3!mark".
func chunk(remaining int64, pieces ...string) step {
	c := api.LogChunk{Remaining: remaining}
	for _, piece := range pieces {
		stamp := api.LogStamp{At: len(c.Text), Time: time.Unix(int64(piece[0]-'0'), 0)}
		if piece[1] == '!' {
			stamp.Mark = piece[2:]
		} else {
			c.Text = append(c.Text, piece[2:]...)
		}
		c.Stamps = append(c.Stamps, stamp)
	}
	return step{chunk: c}
}

func after(delay time.Duration, s step) step {
	s.delay = delay
	return s
}

// show runs a view of the logs a, b and c for at most a minute of simulated time.
func show(t *testing.T, follow bool, a, b, c []step, later ...step) (shown string, err error) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		logs := map[string]*[]step{"a": &a, "b": &b, "c": &c}
		var out strings.Builder
		view := View{Components: []string{"a", "b", "c"}, Query: api.LogQuery{Wait: follow}, WholeLines: true, SkipMissing: true, Warn: func(string) {}}
		if follow {
			// The replica d comes after 5 seconds.
			created := time.Now().Add(5 * time.Second)
			logs["d"] = &later
			view.List = func(context.Context) []string {
				if later == nil || time.Now().Before(created) {
					return nil
				}
				return []string{"a", "b", "c", "d"}
			}
		}
		view.Read = func(ctx context.Context, q api.LogQuery) (api.LogChunk, error) {
			steps := logs[q.Component]
			if len(*steps) == 0 {
				<-ctx.Done()
				return api.LogChunk{}, ctx.Err()
			}
			next := (*steps)[0]
			*steps = (*steps)[1:]
			time.Sleep(next.delay)
			return next.chunk, next.err
		}
		view.Print = func(lines []Line) error {
			for _, line := range lines {
				fmt.Fprintf(&out, "%s%d %s", line.Component, line.Time.Unix(), line.Text)
			}
			return nil
		}
		err = view.Show(ctx)
		shown = out.String()
	})
	return shown, err
}

func TestLogsAreMergedByTimeInWholeLines(t *testing.T) {
	down := api.Errorf(api.CodeNotReady, "node red is down").ForNow()
	shown, err := show(t, false,
		[]step{chunk(9, "1!launched", "2:one\ntw"), chunk(100, "5:o\n", "6:no end", "7!exited", "8:x")},
		[]step{chunk(0, "3:three\nfour\n", "9:open")},
		[]step{{err: down}})
	assert.Equal(t, "a1 launched\na2 one\na2 two\nb3 three\nb3 four\na6 no end\na7 exited\na8 x\nb9 open\n", shown)
	require.ErrorIs(t, err, down)
}

func TestFollowedLogsAreMergedAndOutlastAFailure(t *testing.T) {
	missing := step{err: api.Errorf(api.CodeNotFound, "no log yet").ForNow()}
	shown, _ := show(t, true,
		[]step{chunk(0, "2:old\nhal"), after(time.Second, chunk(0, "4:f\n", "5:second\n"))},
		[]step{chunk(0, "1:older\n"), after(time.Second+holdBack/2, chunk(0, "3:first\n"))},
		[]step{missing, missing, after(5*time.Second, chunk(0, "7:late\n", "6:the clock was set back\n"))})
	assert.Equal(t, "b1 older\na2 old\na2 half\nb3 first\na5 second\nc7 late\nc6 the clock was set back\n", shown)
}

func TestFollowingAddsAReplicaThatIsCreatedLater(t *testing.T) {
	quiet := []step{chunk(0)}
	shown, err := show(t, true, []step{chunk(0, "1:old\n")}, quiet, quiet, chunk(0, "6!launched", "7:new\n"))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Equal(t, "a1 old\nd6 launched\nd7 new\n", shown)
}
