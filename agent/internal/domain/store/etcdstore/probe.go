package etcdstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// probe returns nil once any member answers, and otherwise why each does not.
// etcd's client reports all such failures as a timeout.
func probe(endpoints []string, tlsConfig *tls.Config) error {
	ctx, cancel := context.WithTimeout(context.Background(), connectPatience)
	defer cancel()
	failures := make(chan error, len(endpoints))
	for _, endpoint := range endpoints {
		go func() { failures <- probeMember(ctx, endpoint, tlsConfig) }()
	}
	var reasons []string
	for range endpoints {
		err := <-failures
		if err == nil {
			return nil
		}
		reasons = append(reasons, err.Error())
	}
	slices.Sort(reasons)
	all := strings.Join(reasons, "; ")
	if strings.Contains(all, "tls: ") { // gRPC keeps only the text
		return fmt.Errorf("TLS with etcd failed; check the CA file and the client certificate: %s", all)
	}
	return fmt.Errorf("%w: no member answers: %s", ErrUnavailable, all)
}

func probeMember(ctx context.Context, endpoint string, tlsConfig *tls.Config) error {
	transport := insecure.NewCredentials()
	if tlsConfig != nil {
		transport = credentials.NewTLS(tlsConfig)
	}
	_, address, _ := strings.Cut(endpoint, "://")
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(transport))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = etcdserverpb.NewMaintenanceClient(conn).Status(ctx, &etcdserverpb.StatusRequest{})
	if code := status.Code(err); code != codes.Unavailable && code != codes.DeadlineExceeded {
		return nil // a refusal is an answer too
	}
	if alert := tlsAlert(ctx, address, tlsConfig); alert != nil {
		return fmt.Errorf("%s: %w", endpoint, alert)
	}
	return fmt.Errorf("%s: %s", endpoint, status.Convert(err).Message())
}

// tlsAlert returns a server's objection to the client's certificate. In TLS 1.3
// that follows the handshake, and gRPC, which writes first, may see only a broken pipe.
func tlsAlert(ctx context.Context, address string, config *tls.Config) error {
	if config == nil {
		return nil
	}
	conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", address)
	if err == nil {
		defer conn.Close()
		_ = conn.SetReadDeadline(time.Now().Add(firstAttempt))
		_, err = conn.Read(make([]byte, 1))
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" {
		return err
	}
	return nil
}
