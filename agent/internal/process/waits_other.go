//go:build !amd64 && !arm64

package process

// Here only the calls on files that all processors have are known.
var archCallsOnFolderAndPath, archCallsOnPath []int
