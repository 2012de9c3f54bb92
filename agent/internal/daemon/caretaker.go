package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform-provider-rh/agent/internal/domain/store/etcdstore"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/wait"
)

// holderPatience is how long another holder has to answer.
const holderPatience = 3 * time.Second

// serveUnderAlarm takes the place of one turn of the election while etcd is too full
// to hold one. An agent that was elected before the alarm still leads. If there is none,
// the first holder by name that serves the domain is its caretaker.
func (d *daemon) serveUnderAlarm(ctx context.Context, cluster *etcdstore.Cluster) error {
	leader, err := d.leaderUnderAlarm(ctx, cluster)
	if err != nil {
		return err
	}
	if leader != "" {
		d.relayUnderAlarm(ctx, cluster, leader)
		return nil
	}

	if err := cluster.EndAlarm(ctx); err != nil {
		d.log.Warn("cannot end etcd's alarm", "error", err)
	}
	alarm, err := cluster.Alarmed(ctx)
	if !alarm {
		return err
	}
	term, err := cluster.Caretake(ctx)
	if err != nil {
		return err
	}
	ctx, resign := context.WithCancel(ctx)
	defer resign()
	go func() {
		for wait.For(ctx, etcdPause) {
			if d.earlierHolder(ctx) != "" {
				resign()
			}
		}
	}()
	err = d.lead(ctx, cluster, term)
	if err == nil {
		err = errors.New("an agent that comes earlier by name serves it")
	}
	return err
}

// leaderUnderAlarm returns the address to pass calls on to, or "" if it is this agent's turn.
func (d *daemon) leaderUnderAlarm(ctx context.Context, cluster *etcdstore.Cluster) (string, error) {
	elected, err := cluster.Leader(ctx)
	if err != nil || elected != "" {
		return elected, err
	}
	return d.earlierHolder(ctx), nil
}

// relayUnderAlarm returns when the leader changes or the alarm is over.
func (d *daemon) relayUnderAlarm(ctx context.Context, cluster *etcdstore.Cluster, leader string) {
	ctx, cut := context.WithCancel(ctx)
	defer cut()
	d.relayTo(ctx, leader)
	for wait.For(ctx, etcdPause/2) {
		alarm, _ := cluster.Alarmed(ctx)
		current, _ := d.leaderUnderAlarm(ctx, cluster)
		if !alarm || current != leader {
			return
		}
	}
}

// earlierHolder returns the first holder before this one through which the domain answers, or "".
func (d *daemon) earlierHolder(ctx context.Context) string {
	member := d.membership()
	earlier := member.Holders
	if own := slices.Index(earlier, d.facts.Address); own >= 0 {
		earlier = earlier[:own]
	}
	for _, address := range earlier {
		attempt, cancel := context.WithTimeout(ctx, holderPatience)
		answers := client.Answers(attempt, address, member.Authority)
		cancel()
		if answers {
			return address
		}
	}
	return ""
}
