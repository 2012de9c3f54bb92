// Package vmtest tests the agent's package on a real kernel, under systemd. Its tests change the
// machine that they run on, so they skip themselves outside the guest of `make vm-test`.
package vmtest
