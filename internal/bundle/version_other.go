//go:build !linux && !darwin

package bundle

import "io/fs"

func versionOf(fs.FileInfo) version { return version{} }
