// Package nodeclient has the calls that a node makes to the domain.
package nodeclient

import (
	"context"
	"net/http"
	"net/url"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/internal/client"
)

// Join obtains a node certificate.
func Join(ctx context.Context, c *client.Client, request nodeapi.JoinRequest) (nodeapi.JoinResponse, error) {
	return client.Call[nodeapi.JoinResponse](ctx, c, http.MethodPost, "/v1/join", request)
}

// Renew obtains a certificate for this node's next key.
func Renew(ctx context.Context, c *client.Client, request nodeapi.RenewRequest) (nodeapi.JoinResponse, error) {
	return client.Call[nodeapi.JoinResponse](ctx, c, http.MethodPost, "/v1/node/certificate", request)
}

// Assignments returns this node's work, once it differs from that at cursor or
// some time has passed. Its large values are in its SharedValues.
func Assignments(ctx context.Context, c *client.Client, cursor string) (nodeapi.Assignments, error) {
	return client.Call[nodeapi.Assignments](ctx, c, http.MethodGet, "/v1/node/assignments?shared=true&cursor="+url.QueryEscape(cursor), nil)
}

// Report tells the domain what this node has.
func Report(ctx context.Context, c *client.Client, report nodeapi.Report) (nodeapi.Receipt, error) {
	return client.Call[nodeapi.Receipt](ctx, c, http.MethodPost, "/v1/node/report", report)
}

// Queries waits some time for the domain's questions to this node.
func Queries(ctx context.Context, c *client.Client) ([]nodeapi.Query, error) {
	return client.Call[[]nodeapi.Query](ctx, c, http.MethodGet, "/v1/node/queries", nil)
}

// Answer replies to a query.
func Answer(ctx context.Context, c *client.Client, id string, answer nodeapi.Answer) error {
	_, err := client.Call[struct{}](ctx, c, http.MethodPut, "/v1/node/queries/"+url.PathEscape(id), answer)
	return err
}

// JoinStream replies to a query with this node's end of the stream that it asks for.
func JoinStream(ctx context.Context, c *client.Client, id string) (*client.Stream, error) {
	return c.OpenStream(ctx, "/v1/node/streams/"+url.PathEscape(id))
}

// Members returns the REDHAWK components in the waveform of one of this node's instances.
func Members(ctx context.Context, c *client.Client, request nodeapi.MembersRequest) ([]model.Member, error) {
	return client.Call[[]model.Member](ctx, c, http.MethodPost, "/v1/node/members", request)
}

// Allocate asks for an allocation on a device. The same request again tells how it stands.
func Allocate(ctx context.Context, c *client.Client, request nodeapi.AllocationRequest) (nodeapi.AllocationAnswer, error) {
	return client.Call[nodeapi.AllocationAnswer](ctx, c, http.MethodPost, "/v1/node/allocate", request)
}

// Allocations returns, by id, those that one of this node's instances has asked for.
func Allocations(ctx context.Context, c *client.Client, waveform, instance string) (map[string]nodeapi.AllocationAnswer, error) {
	path := "/v1/node/allocations/" + url.PathEscape(waveform) + "/" + url.PathEscape(instance)
	return client.Call[map[string]nodeapi.AllocationAnswer](ctx, c, http.MethodGet, path, nil)
}

// Deallocate releases one of them.
func Deallocate(ctx context.Context, c *client.Client, ref nodeapi.AllocationRef) error {
	_, err := client.Call[struct{}](ctx, c, http.MethodPost, "/v1/node/deallocate", ref)
	return err
}

// DomainKey obtains a key for an agent that holds the domain in etcd.
func DomainKey(ctx context.Context, c *client.Client, id string) (nodeapi.DomainKey, error) {
	return client.Call[nodeapi.DomainKey](ctx, c, http.MethodGet, "/v1/holder/keys/"+url.PathEscape(id), nil)
}

// Secrets returns the values that one of this node's instances needs.
func Secrets(ctx context.Context, c *client.Client, waveform, instance string) (nodeapi.Secrets, error) {
	return client.Call[nodeapi.Secrets](ctx, c, http.MethodGet, "/v1/node/secrets/"+url.PathEscape(waveform)+"/"+url.PathEscape(instance), nil)
}
