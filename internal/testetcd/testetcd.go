//go:build linux

// Package testetcd runs a real etcd cluster for the length of a test.
package testetcd

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/testnet"
)

const patience = time.Minute

// Options describe a cluster. The zero value is three plain members on loopback.
type Options struct {
	// Members is three unless set.
	Members int
	// Hosts gives each member's IP address, in place of a random one on loopback.
	Hosts []string
	// Command returns the words to put before a member's command line, such as
	// "ip netns exec NAME". They must exec it, so that signals reach etcd.
	Command func(member int) []string
	// TLS serves clients over TLS and requires their certificate.
	TLS bool
	// Flags are added to each member's own.
	Flags []string
}

// Cluster is the running members. Its methods are for the test's own goroutine.
type Cluster struct {
	// URLs has each member's endpoint for clients.
	URLs []string
	// With Options.TLS, these hold the authority, and a client's certificate and key.
	CAFile, CertFile, KeyFile string

	t       testing.TB
	members []*member
}

type member struct {
	argv    []string
	logFile string
	// process is nil while the member is down.
	process *exec.Cmd
	// ended is closed once that process has gone.
	ended chan struct{}
}

// Start returns a cluster that is ready to serve. It skips the test if etcd is not on PATH.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	program, err := exec.LookPath("etcd")
	if err != nil {
		t.Skip("etcd is not on PATH")
	}
	c, dir := &Cluster{t: t}, t.TempDir()
	hosts := slices.Clone(options.Hosts)
	for len(hosts) < cmp.Or(options.Members, len(options.Hosts), 3) {
		hosts = append(hosts, testnet.Host())
	}
	scheme, flags := "http://", options.Flags
	if options.TLS {
		scheme, flags = "https://", append(c.issueCertificates(dir, hosts), flags...)
	}
	var peerURLs, peers []string
	ports := freePorts(t, 2*len(hosts))
	for i, host := range hosts {
		c.URLs = append(c.URLs, scheme+net.JoinHostPort(host, ports[2*i]))
		peerURLs = append(peerURLs, "http://"+net.JoinHostPort(host, ports[2*i+1]))
		peers = append(peers, fmt.Sprintf("m%d=%s", i, peerURLs[i]))
	}
	for i := range hosts {
		name := fmt.Sprintf("m%d", i)
		m := &member{logFile: filepath.Join(dir, name+".log")}
		if options.Command != nil {
			m.argv = options.Command(i)
		}
		m.argv = slices.Concat(m.argv, []string{
			program, "--name", name, "--data-dir", filepath.Join(dir, name), "--initial-cluster", strings.Join(peers, ","),
			"--listen-client-urls", c.URLs[i], "--advertise-client-urls", c.URLs[i],
			"--listen-peer-urls", peerURLs[i], "--initial-advertise-peer-urls", peerURLs[i],
		}, flags)
		c.members = append(c.members, m)
		t.Cleanup(func() { c.Kill(i) })
		c.Restart(i)
	}
	c.AwaitReady()
	return c
}

// freePorts are free on every address, and below those that the kernel gives to
// outgoing connections, so a member finds its own again after a restart.
func freePorts(t testing.TB, count int) (ports []string) {
	for tries := 0; len(ports) < count; tries++ {
		require.Less(t, tries, 1000, "no free ports")
		port := strconv.Itoa(10000 + rand.N(10000))
		if listener, err := net.Listen("tcp", ":"+port); err == nil {
			defer listener.Close()
			ports = append(ports, port)
		}
	}
	return ports
}

// Kill ends a member as a crash would, unless it is down.
func (c *Cluster) Kill(i int) {
	if m := c.members[i]; m.process != nil {
		_ = m.process.Process.Kill()
		<-m.ended
		m.process = nil
	}
}

// Restart starts a member on its old data, killing it first if it runs. It does
// not wait, since the member may need others to be restarted too.
func (c *Cluster) Restart(i int) {
	c.t.Helper()
	c.Kill(i)
	m := c.members[i]
	log, err := os.Create(m.logFile)
	require.NoError(c.t, err)
	defer log.Close()
	process := exec.Command(m.argv[0], m.argv[1:]...)
	process.Stdout, process.Stderr = log, log
	// A test that times out runs no clean-up.
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	started, ended := make(chan error), make(chan struct{})
	go func() {
		// The kernel sends that signal when the starting thread ends, and Go ends a thread
		// with any goroutine that has locked it. So this goroutine keeps the thread to itself.
		runtime.LockOSThread()
		started <- process.Start()
		_ = process.Wait()
		close(ended)
	}()
	require.NoError(c.t, <-started)
	m.process, m.ended = process, ended
}

// Signal sends a signal to a running member, such as SIGSTOP to freeze it.
func (c *Cluster) Signal(i int, signal os.Signal) {
	c.t.Helper()
	require.NoError(c.t, c.members[i].process.Process.Signal(signal))
}

// AwaitReady returns once each running member has been part of a quorum. It goes
// by their logs, so it needs no route to them.
func (c *Cluster) AwaitReady() {
	c.t.Helper()
	deadline := time.Now().Add(patience)
	for i, m := range c.members {
		for m.process != nil {
			log, err := os.ReadFile(m.logFile)
			require.NoError(c.t, err)
			if strings.Contains(string(log), "ready to serve client requests") {
				break
			}
			require.True(c.t, time.Now().Before(deadline), "member %d is not ready:\n%s", i, log)
			time.Sleep(20 * time.Millisecond)
		}
	}
}
