package nodeapi

import "terraform-provider-rh/agent/internal/model"

// JoinRequest asks for a node certificate.
type JoinRequest struct {
	Name string `json:"name"`
	// CSR is a certificate request in DER, which proves that the node has the key.
	CSR   []byte      `json:"csr"`
	Facts model.Facts `json:"facts"`
}

// JoinResponse carries the node's certificate in DER.
type JoinResponse struct {
	Certificate []byte `json:"certificate"`
	// Authority is the fingerprint of the CA that has signed it, which the node trusts from then on.
	Authority string `json:"authority,omitempty"`
}

// RenewRequest asks for a certificate for a node's next key.
type RenewRequest struct {
	CSR []byte `json:"csr"`
	// FollowsCA is set by an agent that heeds the Authority of the answer. One of release 0.1.0 does not.
	FollowsCA bool `json:"follows_ca,omitempty"`
}
