package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/testnet"
	"terraform-provider-rh/internal/token"
)

// patience is how long a test waits for something that must happen, however slow the machine.
const patience = time.Minute

// testAgent is a real agent that runs in the test's process and listens on loopback.
type testAgent struct {
	Options
	t *testing.T
	// logPath and stop belong to the latest start.
	logPath string
	stop    func()
}

// newAgent returns an agent with an empty data directory. It has not been started.
func newAgent(t *testing.T, name string) *testAgent {
	self, err := user.Current()
	require.NoError(t, err)
	return &testAgent{t: t, Options: Options{
		DataDir: t.TempDir(), Name: name, Listen: testnet.FreeAddress(t),
		RunAs: self.Username, PortRange: "20000-21999", DownAfter: domain.DefaultDownAfter,
	}}
}

// joining gives the agent the flags with which it joins the founder's domain.
func (a *testAgent) joining(founder *testAgent) *testAgent {
	a.Join, a.TokenFile = "https://"+founder.Listen, founder.tokenFile(token.Join)
	return a
}

// launch runs the agent in the background. It must end without an error when it is stopped.
func (a *testAgent) launch() *testAgent {
	log, err := os.Create(filepath.Join(a.t.TempDir(), "log"))
	require.NoError(a.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended, options := make(chan error, 1), a.Options
	go func() { ended <- Run(ctx, options, slog.New(slog.NewTextHandler(log, nil))) }()
	a.logPath = log.Name()
	a.stop = sync.OnceFunc(func() {
		defer log.Close()
		cancel()
		require.NoError(a.t, <-ended)
	})
	a.t.Cleanup(a.stop)
	return a
}

// start launches the agent and waits until it serves.
func (a *testAgent) start() *testAgent {
	a.t.Helper()
	a.launch().awaitLog("msg=serving")
	return a
}

// refusal runs an agent that must fail to start, and returns its error.
func (a *testAgent) refusal() error {
	ctx, cancel := context.WithTimeout(a.t.Context(), patience)
	defer cancel()
	return Run(ctx, a.Options, slog.New(slog.DiscardHandler))
}

func (a *testAgent) awaitLog(text string) {
	a.t.Helper()
	a.await(fmt.Sprintf("%q in the log", text), func() bool { return strings.Contains(a.read(a.logPath), text) })
}

// awaitNodes asks this agent for the status until just the named nodes are in contact with the domain.
func (a *testAgent) awaitNodes(operator token.Token, names ...string) []api.NodeStatus {
	a.t.Helper()
	var status api.Status
	caller := client.WithToken(a.Listen, operator)
	a.await(fmt.Sprint("contact with ", names), func() bool {
		status, _ = caller.Status(a.t.Context())
		return slices.EqualFunc(status.Nodes, names, func(n api.NodeStatus, name string) bool { return n.Name == name && n.Connected })
	})
	return status.Nodes
}

func (a *testAgent) await(what string, condition func() bool) {
	a.t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			a.t.Fatalf("Gave up waiting for %s. The agent's log:\n%s", what, a.read(a.logPath))
		}
	}
}

func (a *testAgent) read(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(a.t, err)
	return string(content)
}

func (a *testAgent) tokenFile(role token.Role) string {
	return filepath.Join(a.DataDir, string(role)+".token")
}

func (a *testAgent) operator() token.Token {
	operator, err := token.ReadFile(a.tokenFile(token.Operator))
	require.NoError(a.t, err)
	return operator
}

// saved returns the membership that is in the data directory.
func (a *testAgent) saved() membership {
	member, err := readMembership(membershipPath(a.DataDir))
	require.NoError(a.t, err)
	return member
}
