package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// progressRepeat is how often the log repeats a wait that has not changed, as Terraform does its "Still modifying".
const progressRepeat = 10 * time.Second

// logProgress returns a function that logs what an apply waits for. The log is the only way for a
// resource to be heard before its apply has ended: Terraform shows it with TF_LOG_PROVIDER=info.
func logProgress(ctx context.Context, subject string) func(waiting string) {
	var told string
	var toldAt time.Time
	return func(waiting string) {
		if waiting != told || time.Since(toldAt) >= progressRepeat {
			told, toldAt = waiting, time.Now()
			tflog.Info(ctx, subject+" is waiting for "+waiting)
		}
	}
}
