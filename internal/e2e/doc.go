// Package e2e holds the acceptance tests, which drive a real Terraform against
// real agents on loopback. `make acceptance` runs them.
package e2e
