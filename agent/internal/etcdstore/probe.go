package etcdstore

import (
	"context"
	"crypto/tls"
	"fmt"
	"slices"
	"strings"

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
	transport := insecure.NewCredentials()
	if tlsConfig != nil {
		transport = credentials.NewTLS(tlsConfig)
	}
	ctx, cancel := context.WithTimeout(context.Background(), connectPatience)
	defer cancel()
	failures := make(chan error, len(endpoints))
	for _, endpoint := range endpoints {
		go func() { failures <- probeMember(ctx, endpoint, transport) }()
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

func probeMember(ctx context.Context, endpoint string, transport credentials.TransportCredentials) error {
	_, address, _ := strings.Cut(endpoint, "://")
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(transport))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = etcdserverpb.NewMaintenanceClient(conn).Status(ctx, &etcdserverpb.StatusRequest{})
	if s := status.Convert(err); s.Code() == codes.Unavailable || s.Code() == codes.DeadlineExceeded {
		return fmt.Errorf("%s: %s", endpoint, s.Message())
	}
	return nil // a refusal is an answer too
}
