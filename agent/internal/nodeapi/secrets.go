package nodeapi

import "terraform-provider-rh/internal/api"

// RoleHolder is the role of an agent that holds the domain in etcd, when it asks the leader for
// the domain's key. The secret of its token is a ticket, whose hash it has just put into etcd.
const RoleHolder = "holder"

// DomainKey is a key as it stands in a key file.
type DomainKey struct {
	Key string `json:"key"`
}

// Secrets are the values that one instance needs.
type Secrets struct {
	Values map[api.SecretRef]string `json:"values"`
}
