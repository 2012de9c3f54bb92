package simulated

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
)

// join obtains a certificate, and connects with it by a first report.
func join(ctx context.Context, config Config, joining *client.Client, number int) (*node, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	csr, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("node-%05d", number)
	joined, err := nodeclient.Join(ctx, joining, nodeapi.JoinRequest{Name: name, CSR: csr, Facts: facts(name)})
	if err != nil {
		return nil, err
	}
	domain := client.ForNode(client.NewEndpoints(config.Address), config.JoinToken.Authority)
	domain.Present(tls.Certificate{Certificate: [][]byte{joined.Certificate}, PrivateKey: key})
	n := &node{name: name, booted: time.Now(), line: nodeclient.NewLine(domain), news: make(chan struct{}, 1), instances: map[string]*nodeapi.InstanceReport{}}
	_, err = n.line.Report(ctx, n.report())
	return n, err
}

func facts(name string) model.Facts {
	return model.Facts{
		Protocol: model.Protocol,
		Hardware: api.Hardware{CPUCores: 64, MemoryMB: 256 << 10, DiskMB: 1 << 20, NetworkMbps: 10_000, OSName: "Linux", ProcessorName: "x86_64"},
		Address:  name + ".invalid:" + client.DefaultPort, Ports: model.PortRange{First: 20000, Last: 21999}, Machine: name, Mounts: model.Mounts{Points: []string{"/"}},
	}
}
