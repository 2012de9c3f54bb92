package provider

import (
	"crypto/sha256"
	"fmt"
	"os"
)

// invocation identifies the Terraform command that started this process. terraform apply
// starts one provider for its plan and another for its apply, and both get the same answer.
func invocation() string {
	host, _ := os.Hostname() // Without it the pid still tells most commands apart.
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%s %d", host, os.Getppid())))
}
